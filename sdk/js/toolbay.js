// Write toolbay plugins in JavaScript. `toolbay plugin build` supplies this module as "toolbay".

import * as client from "toolbay:plugin/client@0.2.0";
import * as host from "toolbay:plugin/host@0.2.0";
import * as web from "toolbay:plugin/web@0.2.0";

export { client, host };
export const { log, progress } = host;

/** A result of MCP content blocks, such as `{ type: "image", mimeType, data }`. */
export class Content {
  /** @param {object[]} blocks */
  constructor(blocks) {
    this.blocks = blocks;
  }
}

/**
 * @typedef {object} Tool Its other keys, such as `readOnly` and `needs`, are those of the manifest.
 * @property {string} description
 * @property {Record<string, object>} [parameters] A JSON Schema for each. One with a `default` or `optional: true` may be left out.
 * @property {(args: object) => unknown} run
 */

/**
 * Makes the default export of `plugin.js`.
 * `settings` has a JSON Schema for each of its settings, as a tool has for each parameter.
 * @param {{ name: string, version?: string, description?: string, needs?: object, settings?: Record<string, object>, tools: Record<string, Tool> }} definition
 */
export function plugin({ tools, settings, ...rest }) {
  const describe = ([name, { parameters = {}, run, ...tool }]) => ({
    name,
    inputSchema: { ...objectSchema(parameters), additionalProperties: false },
    ...tool,
  });
  const settingsSchema = settings && objectSchema(settings);
  return {
    manifest: () => JSON.stringify({ version: "0.1.0", ...rest, settingsSchema, tools: Object.entries(tools).map(describe) }),
    async call(name, args) {
      const { parameters = {}, run } = tools[name];
      const defaults = Object.fromEntries(Object.entries(parameters).map(([key, schema]) => [key, schema.default]));
      try {
        return output(await run({ ...defaults, ...JSON.parse(args) }));
      } catch (error) {
        // A thrown string is the result's error; anything else would be a crash.
        throw String(error?.payload ?? error?.message ?? error);
      }
    },
  };
}

/** @param {Record<string, object>} properties */
function objectSchema(properties) {
  const required = Object.keys(properties).filter((key) => !properties[key].optional && !("default" in properties[key]));
  return { type: "object", properties, required };
}

/** @param {unknown} value */
function output(value) {
  if (value == null || typeof value === "string") return { tag: "text", val: value ?? "Done." };
  if (value instanceof Content) return { tag: "content", val: JSON.stringify(value.blocks) };
  const isObject = typeof value === "object" && !Array.isArray(value);
  return { tag: "structured", val: JSON.stringify(isObject ? value : { result: value }) };
}

/** @returns {object} The `settings` table of this plugin's configuration. */
export const settings = () => JSON.parse(host.settings());

/** @param {string} tag @param {object} [val] */
const ask = (tag, val) => client.ask([[tag, { tag, val }]])[0].val;

/**
 * Has the user fill in a form.
 * @param {string} message
 * @param {Record<string, object>} [fields] A JSON Schema for each, as for a tool's parameters.
 * @returns {object | null} Null if the user declines or closes it.
 */
export function askUser(message, fields = {}) {
  const answer = ask("form", { message, schema: JSON.stringify(objectSchema(fields)) });
  return answer.tag === "accepted" ? JSON.parse(answer.val) : null;
}

/**
 * The reply of the client's language model. It takes the need `sampling`.
 * @param {string} prompt
 * @param {{ maxTokens?: number, systemPrompt?: string }} [options]
 * @returns {string}
 */
export const askModel = (prompt, { maxTokens = 1000, systemPrompt } = {}) =>
  ask("model", { systemPrompt, messages: [{ isAssistant: false, text: prompt }], maxTokens }).text;

/** @returns {string[]} The workspace's root, and then the client's other folders that this call may read. */
export const roots = () => ask("roots");

/**
 * Sends a request, to a host that the plugin has among its needs. The host attaches the credential.
 * `text()` and `json()` throw for a status of 300 or above.
 * @param {string} url
 * @param {{ method?: string, headers?: Record<string, string>, body?: string | Uint8Array }} [options]
 */
export function fetch(url, { method = "GET", headers = {}, body = "" } = {}) {
  const bytes = typeof body === "string" ? new TextEncoder().encode(body) : body;
  const response = web.fetch({ method, url: String(url), headers: Object.entries(headers), body: bytes });
  const text = () => {
    const decoded = new TextDecoder().decode(response.body);
    if (response.status >= 300) throw new Error(`The server answered ${response.status}: ${decoded.slice(0, 500)}`);
    return decoded;
  };
  return { ...response, headers: Object.fromEntries(response.headers), text, json: () => JSON.parse(text()) };
}
