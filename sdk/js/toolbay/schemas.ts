// Parameters and forms, described by JSON Schema or by a Standard Schema library such as zod.

import { zodToJsonSchema } from "zod-to-json-schema";
import { ToolError } from "./errors.ts";

export type JsonSchema = { [keyword: string]: unknown; optional?: boolean };

type Validated = { value?: unknown; issues?: readonly { message: string; path?: readonly unknown[] }[] };
type Converter = (options: { target: "draft-2020-12" }) => JsonSchema;

/** The part of the Standard Schema interface that is used here. */
export interface StandardSchema<Output = unknown> {
  "~standard": {
    vendor: string;
    validate(value: unknown): Validated | Promise<Validated>;
    types?: { output: Output };
    jsonSchema?: Record<Direction, Converter>;
  };
}

/** A schema for each field, or one library schema for the whole object. */
export type Fields = Record<string, JsonSchema | StandardSchema> | StandardSchema;

/** What a function gets for such fields. A JSON Schema gives no type. */
export type Values<Given> =
  Given extends StandardSchema<infer Whole>
    ? Whole
    : { [Name in keyof Given]: Given[Name] extends StandardSchema<infer Value> ? Value : any };

type Direction = "input" | "output";

const isStandard = (schema: unknown): schema is StandardSchema => "~standard" in Object(schema);

function toJsonSchema(schema: JsonSchema | StandardSchema, direction: Direction): JsonSchema {
  if (!isStandard(schema)) {
    if (Object(schema).constructor !== Object && typeof schema !== "boolean") {
      throw new TypeError("each field needs a JSON Schema, or a schema of zod 3.24 or later");
    }
    return schema;
  }
  const { jsonSchema, vendor } = schema["~standard"];
  if (!jsonSchema && !(vendor === "zod" && "typeName" in Object(Object(schema)._def))) {
    throw new TypeError(`this version of ${vendor} cannot give a JSON Schema; update it`);
  }
  const { $schema, ...converted }: JsonSchema = jsonSchema
    ? jsonSchema[direction]({ target: "draft-2020-12" })
    : zodToJsonSchema(schema, { $refStrategy: "none" });
  // That converter writes a tuple as draft 7 does.
  return rewrite(converted, ({ items, ...rest }) => ({ ...rest, [Array.isArray(items) ? "prefixItems" : "items"]: items }));
}

/** A copy in which `change` has replaced each object, the innermost first. */
function rewrite(schema: JsonSchema, change: (part: JsonSchema) => JsonSchema): JsonSchema {
  const revive = (key: string, part: any) => (part?.constructor === Object && key !== "properties" ? change(part) : part);
  return JSON.parse(JSON.stringify(schema), revive);
}

/** A field's schema. Its references start at its own root, which is no longer that of the whole. */
function property(name: string, schema: JsonSchema | StandardSchema, direction: Direction): JsonSchema {
  try {
    const converted = toJsonSchema(schema, direction);
    const moved = (part: JsonSchema) =>
      typeof part.$ref === "string" ? { ...part, $ref: part.$ref.replace(/^#/, `#/properties/${name}`) } : part;
    return isStandard(schema) ? rewrite(converted, moved) : converted;
  } catch (error) {
    throw new TypeError(`${name}: ${(error as Error).message}`);
  }
}

function isOptional(schema: JsonSchema | StandardSchema): boolean {
  if (!isStandard(schema)) return Boolean(schema.optional) || "default" in Object(schema);
  const validated = schema["~standard"].validate(undefined);
  // A schema that coerces would make a value of nothing.
  return !(validated instanceof Promise) && !validated.issues && !Object(Object(schema)._def).coerce;
}

export function objectSchema(fields: Fields, direction: Direction = "input"): JsonSchema {
  if (isStandard(fields)) return { type: "object", ...toJsonSchema(fields, direction) };
  const entries = Object.entries(fields);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, schema]) => [name, property(name, schema, direction)])),
    required: entries.filter(([, schema]) => !isOptional(schema)).map(([name]) => name),
  };
}

/** Whether an `inputSchema` or `outputSchema` is a whole JSON Schema, as in a manifest. */
export const isWholeJsonSchema = (schema: Fields | JsonSchema): schema is JsonSchema =>
  !isStandard(schema) && schema.type === "object";

/** The host has checked the arguments against the JSON Schema. This adds defaults, and the library's own steps. */
export async function parse(fields: Fields, given: Record<string, unknown>): Promise<unknown> {
  if (isStandard(fields)) return validate(fields, given, []);
  const values = { ...given };
  for (const [name, schema] of Object.entries(fields)) {
    if (isStandard(schema)) values[name] = await validate(schema, given[name], [name]);
    else if (!Object.hasOwn(given, name)) values[name] = schema.default;
  }
  return values;
}

async function validate(schema: StandardSchema, given: unknown, outer: string[]): Promise<unknown> {
  const { value, issues } = await schema["~standard"].validate(given);
  if (!issues) return value;
  const place = (path: readonly unknown[] = []) => [...outer, ...path.map((step) => Object(step).key ?? step)];
  throw new ToolError(issues.map(({ path, message }) => `${place(path).join(".")}: ${message}`).join("; "));
}
