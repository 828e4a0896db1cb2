// The component's exports, made from the default export of the plugin's file. Each is the interface of its name.

import definition from "toolbay-plugin-source";
import { ToolError } from "../toolbay/errors.ts";
import type { Exports } from "../toolbay/plugin.ts";
import { toJson } from "../toolbay/results.ts";
import { framesOf } from "./frames.ts";

const plugin: Exports = definition;
if (typeof plugin?.manifest !== "function") throw new TypeError("the file must end in: export default plugin({ … })");

function messageOf(error: any): string {
  const message = error?.payload ?? error?.message ?? error;
  return message?.constructor === Object ? toJson(message) : String(message);
}

/** A thrown string is the export's error. Anything else would crash the instance. */
function exported(run: (...values: any[]) => unknown): (...values: unknown[]) => Promise<unknown> {
  return async (...values) => {
    try {
      return await run(...values);
    } catch (error: any) {
      if (!(error instanceof ToolError)) for (const frame of framesOf(error)) console.error(frame);
      if (error?.cause) console.error(`Caused by: ${messageOf(error.cause)}`);
      throw messageOf(error);
    }
  };
}

function optional(name: string, ...functions: string[]): object {
  const missing = () => Promise.reject(new ToolError(`it does not export toolbay:plugin/${name}`));
  return Object.fromEntries(functions.map((key) => [key, exported(plugin.optional?.[name]?.[key] ?? missing)]));
}

const implemented = Object.entries(plugin.optional ?? {}).flatMap(([name, functions]) => (functions ? [name] : []));

export const tools = {
  manifest: () => JSON.stringify({ ...JSON.parse(plugin.manifest()), exports: implemented }),
  call: exported((name, json) => plugin.call(name, json)),
};
export const advisor = optional("advisor", "advise");
export const briefing = optional("briefing", "brief");
export const capsules = optional("capsules", "describe");
export const completions = optional("completions", "complete");
export const extractor = optional("extractor", "extract");
export const prompts = optional("prompts", "get");
export const resources = optional("resources", "all", "read");
export const watcher = optional("watcher", "dataChanged");
export const workflows = optional("workflows", "all");
