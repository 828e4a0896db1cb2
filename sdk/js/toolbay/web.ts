// HTTP requests that need no `await`. Like the global `fetch`, they take the need `http`.

import * as web from "toolbay:plugin/web@0.2.0";
import { ToolError } from "./errors.ts";
import { toJson } from "./results.ts";

export interface RequestOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** A value to send as the body. */
  json?: unknown;
}

/** A whole answer. `text()` and `json()` throw for a status of 300 or above. */
export interface Answer {
  ok: boolean;
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
  text(): string;
  json(): any;
}

/** Sends a request, to a host that the plugin has among its needs. The host attaches the credential. */
export function fetch(url: string | URL, options: RequestOptions = {}): Answer {
  const { status, headers, body } = web.fetch({ url: String(url), ...encode(options) });
  return answer(status, body, headers);
}

/** A request's parts, as the host takes them. */
export function encode({ method = "GET", headers = {}, body = "", json }: RequestOptions): Omit<web.Request, "url"> {
  if (typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new TypeError("body must be a string or a Uint8Array. Use json: VALUE to send JSON");
  }
  const named = Object.entries(headers).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  const typed = new Map([...(json === undefined ? [] : [["content-type", "application/json"] as const]), ...named]);
  return { method, headers: [...typed], body: toBytes(json === undefined ? body : toJson(json)) };
}

export const toBytes = (content: string | Uint8Array): Uint8Array =>
  typeof content === "string" ? new TextEncoder().encode(content) : content;

export function answer(status: number, body: Uint8Array, headers: [string, string][] = []): Answer {
  const ok = status < 300;
  const text = () => {
    const decoded = new TextDecoder().decode(body);
    if (!ok) throw new ToolError(`The server answered ${status}: ${decoded.slice(0, 500)}`);
    return decoded;
  };
  return { ok, status, headers: Object.fromEntries(headers), body, text, json: () => JSON.parse(text()) };
}
