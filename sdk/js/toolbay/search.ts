// Search over files that the plugin can read. It takes the needs `search` and `data`, and the export `extract`.

import * as extraction from "toolbay:plugin/extraction@0.2.0";
import * as lines from "toolbay:plugin/grep@0.2.0";
import * as search from "toolbay:plugin/search@0.2.0";
import { absolute } from "./files.ts";

/** Brings documents up to date. */
export const index = (files: string[]): search.State[] => search.index(files.map(absolute));

/** Does the same, and finds passages by words and by meaning. A hit's `document` is a position in `files`. */
export const query = (words: string, files: string[], limit = 10): search.Answer =>
  search.query(words, files.map(absolute), limit);

/** Finds lines in the text of documents. */
export const grep = (
  pattern: string,
  files: string[],
  { regex = false, caseSensitive = false, skip = 0, limit = 100 } = {},
): lines.Matches =>
  lines.find({ text: pattern, isRegex: regex, isCaseSensitive: caseSensitive }, files.map(absolute), skip, limit);

/** The text of a document that is ready. */
export const text = (file: string): search.Section[] => search.text(absolute(file));

/** In an extractor, reads one part so that a crash there costs no other. Undefined if the part is given up. */
export function isolated(name: string, read: () => string): string | undefined {
  const attempt = extraction.begin(name);
  if (attempt.tag !== "first") return attempt.tag === "done" ? attempt.val : undefined;
  const outcome = read();
  extraction.finish(outcome);
  return outcome;
}
