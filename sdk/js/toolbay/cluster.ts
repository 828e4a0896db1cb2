// Requests to the user's Kubernetes clusters. They take the need `cluster`.

import * as cluster from "toolbay:plugin/cluster@0.2.0";
import { ToolError } from "./errors.ts";
import { type Answer, answer, encode, type RequestOptions } from "./web.ts";

export { defaultNamespace, granted } from "toolbay:plugin/cluster@0.2.0";

/** Sends a request, such as one for `/api/v1/namespaces/shop/pods?limit=50`. */
export function send(name: string, path: string, options: RequestOptions = {}): Answer {
  const { status, body, isCut } = cluster.send(name, { path, ...encode(options) });
  if (isCut) throw new ToolError("The cluster's answer has more than 16 MiB. Ask for less, with limit or limitBytes.");
  return answer(status, body);
}
