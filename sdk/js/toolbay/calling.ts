// Calling the persona's other tools. It takes the need `tools`.

import * as python from "toolbay:plugin/python@0.2.0";
import * as toolbox from "toolbay:plugin/toolbox@0.2.0";
import { toJson } from "./results.ts";

export { hasTool } from "toolbay:plugin/catalog@0.2.0";
export { describe as describeTool } from "toolbay:plugin/toolbox@0.2.0";

/** Returns a tool's structured result, or else its text. A refusal is thrown. */
export function callTool<Result = any>(tool: string, values: object = {}): Result {
  const { text, structured } = toolbox.call(tool, toJson(values));
  return structured === undefined ? (text as Result) : JSON.parse(structured);
}

/** Runs code that has only `call_tool`. Returns its variable `result`, and what it printed. */
export function runPython<Result = any>(code: string, variables: object = {}): { result: Result; output: string } {
  const { value, output } = python.run(code, toJson(variables));
  return { result: JSON.parse(value), output };
}
