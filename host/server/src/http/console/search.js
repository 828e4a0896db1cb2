// Search in the chosen workspace, under its persona.

const [FIRST_HITS, MOST_HITS] = [5, 50];
/** A hit is weak below the first score, and below the second if it has none of the words. */
const [WEAK_SCORE, WEAK_WITHOUT_WORDS] = [0.2, 0.5];

/** The search whose results are shown, if any. */
let asked;

/** Matches the words of a query. A long one may end otherwise, as the search allows. */
function wordPattern(query) {
  const words = query.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => word.length > 2 || words.length === 1 || /\P{ASCII}/u.test(word));
  const stem = (word) => (word.length > 5 ? `${word.replace(/(ing|ed|es|s|e|y)$/i, "")}\\p{Ll}*` : word);
  return new RegExp(`(${telling.map(stem).join("|") || "(?!)"})`, "iu");
}

const marked = (text, words) => text.split(words).map((part, index) => (index % 2 ? el("mark", {}, part) : part));

function hit(found, words) {
  const text = found.preview ?? found.text;
  const isWeak = found.score < (words.test(text) ? WEAK_SCORE : WEAK_WITHOUT_WORDS);
  const line = (content, index) => el("div", {}, el("span", { className: "number" }, found.preview_start_line + index), el("span", {}, marked(content, words)));
  const lines = text.split("\n");
  const best = Math.max(0, lines.findIndex((content) => words.test(content)));
  const place = found.preview ? `${found.path}:${found.preview_start_line + best}` : `${found.workbookName} / ${found.filename ?? found.path}`;
  const parts = ["page", "slide", "sheet"].filter((part) => found[part]).map((part) => ` ${part} ${found[part]}`);
  const body = found.preview ? el("pre", { className: "lines" }, lines.map(line)) : el("pre", {}, marked(text, words));
  return el("li", {}, el("strong", {}, place), parts, isWeak && badge("weak match", `Its score is ${found.score.toFixed(2)}.`), body);
}

function hitList({ items, results = items, problems = [], notes = [], index }, request) {
  const remarks = [...problems, ...notes, ...(index?.notes ?? []), ...(index?.busy ? ["The index is not complete yet."] : [])];
  const words = wordPattern(request.query);
  const more = el("button", { id: "more-hits", onclick: () => search({ ...request, limit: Math.min(request.limit * 2, MOST_HITS) }) }, "Show more");
  return [
    ...remarks.map(notice),
    results.length ? el("ul", { className: "items" }, results.map((found) => hit(found, words))) : quiet("Nothing was found."),
    ...(results.length === request.limit && request.limit < MOST_HITS ? [more] : []),
  ];
}

async function search(request) {
  const { query, scope, limit } = (asked = request);
  byId("hits").replaceChildren(quiet("Searching…"));
  const [tool, args] = scope === "code" ? ["workspace_search_semantic", { query, top_k: limit }] : ["rag_search_content", { query, limit }];
  const workspace = overview?.workspaces.find(({ name }) => name === chosen);
  const isRefused = workspace && !workspace.callable.includes(tool);
  const answer = isRefused ? Promise.reject(new Error(`This cannot be searched here. ${notCallable(workspace.persona)}`)) : call(tool, args);
  const shown = await answer.then((result) => hitList(result, request), (error) => [notice(error.message)]);
  if (asked === request) byId("hits").replaceChildren(...shown);
}

let searchTerms;

/** Searches again if anything that decided the results has changed. */
function keepResultsCurrent(...terms) {
  const before = searchTerms;
  searchTerms = JSON.stringify(terms);
  if (asked && before && before !== searchTerms) search({ ...asked });
}

byId("search").onsubmit = (event) => {
  event.preventDefault();
  search({ query: byId("query").value, scope: byId("scope").value, limit: FIRST_HITS });
};
