// Write toolbay plugins in JavaScript or TypeScript. `toolbay plugin build` supplies this module as "toolbay".

export * as client from "toolbay:plugin/client@0.2.0";
export * as host from "toolbay:plugin/host@0.2.0";
export { askModel, askUser, roots } from "./asking.ts";
export { callTool, describeTool, hasTool, runPython } from "./calling.ts";
export * as cluster from "./cluster.ts";
export { context, emit, localTime, log, progress, settings } from "./current.ts";
export * as data from "./data.ts";
export type { Definition, Prompt, Resource, Tool } from "./definition.ts";
export { ToolError } from "./errors.ts";
export * as files from "./files.ts";
export * as git from "./git.ts";
export * as model from "./model.ts";
export { plugin } from "./plugin.ts";
export { Content } from "./results.ts";
export * as search from "./search.ts";
export { fetch } from "./web.ts";
