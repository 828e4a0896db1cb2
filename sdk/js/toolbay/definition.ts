// What an author declares.

import type { Occasion } from "toolbay:plugin/briefing@0.2.0";
import type { App, Capsule } from "toolbay:plugin/capsules@0.2.0";
import type { Question } from "toolbay:plugin/completions@0.2.0";
import type { Extracted } from "toolbay:plugin/extractor@0.2.0";
import type { ResourceInfo } from "toolbay:plugin/resources@0.2.0";
import type { Workflow } from "toolbay:plugin/workflows@0.2.0";
import type { PromptResult } from "./results.ts";
import type { Fields, JsonSchema, Values } from "./schemas.ts";

type Awaitable<Value> = Value | Promise<Value>;

export interface Needs {
  files?: "read" | "write";
  data?: "read" | "write";
  cluster?: "read" | "write";
  git?: "read" | "write" | "remote";
  http?: string[];
  search?: boolean;
  model?: boolean;
  sampling?: boolean;
  tools?: boolean;
}

export interface Handler<Parameters, Result> {
  description: string;
  title?: string;
  /** What it needs besides the plugin's needs. */
  needs?: Needs;
  readOnly?: boolean;
  /** A JSON Schema with a `default` or `optional: true` may be left out. */
  parameters?: Parameters;
  /** The same, under the name that MCP's own SDK uses. */
  inputSchema?: Parameters;
  run(values: Values<Parameters>): Awaitable<Result>;
}

export interface Tool<Parameters = any> extends Handler<Parameters, unknown> {
  outputSchema?: Fields | JsonSchema;
  destructive?: boolean;
  destructiveWith?: string[];
  everyday?: boolean;
  examples?: string[];
}

export interface Prompt<Parameters = any> extends Handler<Parameters, PromptResult> {
  /** The tools whose work it does. It is withheld where one of them is denied. */
  actsAs?: string[];
}

export interface Resource {
  name: string;
  description?: string;
  mimeType?: string;
  /** Gets the variables of the URI, and returns text, bytes or a value to send as JSON. */
  read(variables: Record<string, string>): unknown;
}

/** The optional exports. */
export interface Hooks {
  /** More resources, such as those that a template stands for now. */
  listResources(): Awaitable<ResourceInfo[]>;
  /** Suggests values while an argument is typed. */
  complete(question: Question): Awaitable<string[]>;
  /** Reads a document for `search`. */
  extract(path: string): Awaitable<string | Extracted>;
  /** Called after anything has changed the shared data folder. */
  dataChanged(): Awaitable<void>;
  /** Adds to the results of `session_start` and `context_filter`. */
  brief(occasion: Occasion): Awaitable<object>;
  /** Adds to the error of any tool that has failed. */
  advise(tool: string, error: string): Awaitable<string | undefined>;
  /** Workflows to offer as prompts, to the filter and to jobs. */
  workflows(): Awaitable<Workflow[]>;
  /** Describes an app. */
  capsules(app: App): Awaitable<Capsule>;
}

export interface Definition<Tools = any, Prompts = any> extends Partial<Hooks> {
  name: string;
  version?: string;
  description?: string;
  needs?: Needs;
  /** Described as a tool's parameters are. */
  settings?: Fields;
  tools?: { [Name in keyof Tools]: Tool<Tools[Name]> };
  prompts?: { [Name in keyof Prompts]: Prompt<Prompts[Name]> };
  /** By URI, which starts with the plugin's name and `://`. One with `{a_variable}` is a template. */
  resources?: Record<string, Resource>;
}
