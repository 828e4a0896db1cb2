// A summary from the user's language model. It takes the need `model`.

import * as model from "toolbay:plugin/model@0.2.0";

/** Summarizes texts, each under its path. It fails unless the user has switched AI on. */
export const summarize = (subject: string, snippets: Record<string, string>): model.Summary =>
  model.summarize(subject, Object.entries(snippets).map(([path, text]) => ({ path, text })));
