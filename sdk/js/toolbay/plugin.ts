// From a plugin's definition to its manifest and its exports.

import type { Definition, Handler, Hooks, Resource, Tool } from "./definition.ts";
import { ToolError } from "./errors.ts";
import { changeFolder } from "./files.ts";
import { promptMessages, resourceContent, toJson, toolOutput } from "./results.ts";
import { isWholeJsonSchema, type JsonSchema, objectSchema, parse } from "./schemas.ts";

type Functions = Record<string, (...values: any[]) => unknown>;

/** The interface `tools`, and the optional ones that the plugin implements. */
export interface Exports {
  manifest(): string;
  call(name: string, json: string): unknown;
  optional?: Record<string, Functions | undefined>;
}

/** Makes the default export of `plugin.js` or `plugin.ts`. */
export function plugin<Tools, Prompts>(definition: Definition<Tools, Prompts>): Exports {
  const { name, version = "0.1.0", description, needs, settings }: Definition = definition;
  const { tools = {}, prompts = {}, resources = {} }: Definition = definition;
  const foreign = Object.keys(resources).find((uri) => !uri.startsWith(`${name}://`));
  if (foreign) throw new TypeError(`the URI ${foreign} must start with the plugin's name: ${name}://`);

  const manifest = JSON.stringify({
    name,
    version,
    description,
    needs,
    settingsSchema: settings && objectSchema(settings),
    tools: Object.entries(tools).map(describe),
    prompts: Object.entries(prompts).map(describe),
  });
  const hasResources = definition.listResources || Object.keys(resources).length > 0;
  return {
    manifest: () => manifest,
    call: async (tool, json) => toolOutput(await run(tools[tool], json)),
    optional: {
      ...hookExports(definition),
      prompts: { get: async (prompt, json) => promptMessages(await run(prompts[prompt], json)) },
      resources: hasResources ? resourceExports(resources, definition) : undefined,
    },
  };
}

/** A misspelled argument is then refused. A union has no properties of its own to close. */
const closed = (schema: JsonSchema) => (schema.properties ? { additionalProperties: false, ...schema } : schema);

function describe([name, { parameters, inputSchema, outputSchema, run, ...marks }]: [string, Tool]): object {
  try {
    if (typeof run !== "function") throw new TypeError("it needs a function run");
    const isWhole = inputSchema && isWholeJsonSchema(inputSchema);
    return {
      ...marks,
      name,
      inputSchema: isWhole ? inputSchema : closed(objectSchema(parameters ?? inputSchema ?? {})),
      outputSchema: outputSchema && (isWholeJsonSchema(outputSchema) ? outputSchema : objectSchema(outputSchema, "output")),
    };
  } catch (error) {
    throw new TypeError(`in ${name}: ${(error as Error).message}`);
  }
}

async function run<Result>(handler: Handler<any, Result>, json: string): Promise<Result> {
  const { parameters, inputSchema = {} } = handler;
  const fields = parameters ?? (isWholeJsonSchema(inputSchema) ? {} : inputSchema);
  return handler.run(await parse(fields, JSON.parse(json)));
}

function resourceExports(resources: Record<string, Resource>, { listResources }: Partial<Hooks>): Functions {
  const entries = Object.entries(resources);
  return {
    all: async () => [...entries.map(([uri, about]) => ({ ...about, uri })), ...((await listResources?.()) ?? [])],
    async read(uri: string) {
      // A fixed URI comes before a template that it fits.
      for (const [template, resource] of [...entries.filter(([fixed]) => fixed === uri), ...entries]) {
        const variables = match(template, uri);
        if (variables) return resourceContent(await resource.read(variables), resource.mimeType);
      }
      throw new ToolError("There is no such resource.");
    },
  };
}

/** The values of a template's variables in a URI, if it fits. */
function match(template: string, uri: string): Record<string, string> | undefined {
  const pattern = template.replace(/[.*+?^$()|[\]\\]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
  const found = new RegExp(`^${pattern}$`).exec(uri);
  const groups = Object.entries(found?.groups ?? {});
  return found ? Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)])) : undefined;
}

function hookExports(hooks: Partial<Hooks>): Record<string, Functions | undefined> {
  const { advise, brief, capsules, complete, dataChanged, extract, workflows } = hooks;
  const whole = (read: unknown) => (typeof read === "string" ? { sections: [{ text: read }] } : read);
  return {
    advisor: advise && { advise },
    briefing: brief && { brief: async (occasion) => toJson(await brief(occasion)) },
    capsules: capsules && {
      describe(app) {
        changeFolder(app.folder);
        return capsules(app);
      },
    },
    completions: complete && { complete },
    extractor: extract && { extract: async (path) => whole(await extract(path)) },
    watcher: dataChanged && { dataChanged },
    workflows: workflows && { all: workflows },
  };
}
