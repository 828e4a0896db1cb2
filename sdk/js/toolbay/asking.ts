// Asking the client that has made the call.

import * as client from "toolbay:plugin/client@0.2.0";
import { type Fields, objectSchema, type Values } from "./schemas.ts";

const ask = (question: client.Question): any => client.ask([[question.tag, question]])[0].val;

/** Has the user fill in a form, whose fields are described as a tool's parameters are. Null if the user does not. */
export function askUser<Given extends Fields>(message: string, fields?: Given): Values<Given> | null {
  const answer = ask({ tag: "form", val: { message, schema: JSON.stringify(objectSchema(fields ?? {})) } });
  return answer.tag === "accepted" ? JSON.parse(answer.val) : null;
}

/** The reply of the client's language model. It takes the need `sampling`. */
export function askModel(prompt: string, options: { maxTokens?: number; systemPrompt?: string } = {}): string {
  const { maxTokens = 1000, systemPrompt } = options;
  return ask({ tag: "model", val: { systemPrompt, messages: [{ isAssistant: false, text: prompt }], maxTokens } }).text;
}

/** The workspace's root, and then the client's other folders that this call may read. */
export const roots = (): string[] => ask({ tag: "roots" });
