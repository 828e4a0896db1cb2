// From what a function returns to what the host gets.

import type { Messages } from "toolbay:plugin/prompts@0.2.0";
import type { Content as ResourceContent } from "toolbay:plugin/resources@0.2.0";
import type { Output } from "toolbay:plugin/tools@0.2.0";
import { ToolError } from "./errors.ts";

type Block = { type: string; [key: string]: unknown };

/** A result of MCP content blocks, such as `{ type: "image", mimeType, data }`. */
export class Content {
  constructor(readonly blocks: Block[]) {}
}

const BLOCK_TYPES = ["text", "image", "audio", "resource", "resource_link"];
const RESULT_KEYS = ["content", "structuredContent", "isError", "_meta"];

/** What a tool of MCP's own SDK returns. Data that merely has a `content` is not taken for one. */
function isMcpResult(value: any): value is { content: Block[]; structuredContent?: object; isError?: boolean } {
  return (
    Array.isArray(value.content) &&
    (value.content.length > 0 || "structuredContent" in value) &&
    value.content.every((block: any) => BLOCK_TYPES.includes(block?.type)) &&
    Object.keys(value).every((key) => RESULT_KEYS.includes(key))
  );
}

/** What JSON.stringify would refuse, lose or write so that the host cannot read it. */
function plain(_: string, part: unknown): unknown {
  if (typeof part === "bigint") return Number(part);
  if (typeof part === "string") return part.replace(/[\ud800-\udfff]/gu, "\ufffd");
  if (part instanceof Map) return Object.fromEntries(part);
  return part instanceof Set ? [...part] : part;
}

export const toJson = (value: unknown): string => JSON.stringify(value, plain);

export function toolOutput(value: unknown): Output {
  if (value == null || typeof value === "string") return { tag: "text", val: value ?? "Done." };
  if (value instanceof Content) return { tag: "content", val: toJson(value.blocks) };
  if (isMcpResult(value)) {
    if (value.isError) throw new ToolError(value.content.map((block) => block.text ?? "").join("\n"));
    const { content, structuredContent } = value;
    return structuredContent ? { tag: "structured", val: toJson(structuredContent) } : toolOutput(new Content(content));
  }
  const json = toJson(value);
  return { tag: "structured", val: json?.startsWith("{") ? json : toJson({ result: value }) };
}

export type PromptResult = string | Content | { messages: { role: string; content: Block }[] };

export function promptMessages(value: PromptResult): Messages {
  if (typeof value === "string") return { tag: "text", val: value };
  const blocks = value instanceof Content ? value.blocks : value.messages.map(({ role, content }) => ({ ...content, role }));
  return { tag: "content", val: toJson(blocks) };
}

export function resourceContent(value: unknown, mimeType?: string): ResourceContent {
  if (value instanceof Uint8Array) return { mimeType, body: { tag: "bytes", val: value } };
  if (typeof value === "string") return { mimeType: mimeType ?? "text/plain", body: { tag: "text", val: value } };
  return { mimeType: mimeType ?? "application/json", body: { tag: "text", val: toJson(value ?? null) } };
}
