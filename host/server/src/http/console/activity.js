// Calls, refusals, latency and changes of authority, from the audit log.

const MINUTES = 30;
const kindOf = (record) => (record.decision === "refused" ? "refused" : record.outcome === "ok" ? "ok" : "failed");
const milliseconds = (value) => value.toFixed(value < 10 ? 1 : 0);

function percentile(records, share) {
  const times = records.map((record) => record.duration_us / 1000).sort((a, b) => a - b);
  return times[Math.floor(share * (times.length - 1))] ?? 0;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2));
  return element;
}

/** A bar of calls and a dot of latency for each minute. */
function chart(minutes) {
  const [left, top, width, height] = [36, 12, 470, 170];
  const step = width / MINUTES;
  const mostCalls = 2 * Math.ceil(Math.max(2, ...minutes.map(({ ok, failed, refused }) => ok + failed + refused)) / 2);
  const mostTime = Math.max(1, ...minutes.map(({ median }) => median)) * 1.25;
  const level = (share) => top + height * (1 - share);
  const grid = [0, 0.5, 1].map((share) => [
    svg("line", { x1: left, x2: left + width, y1: level(share), y2: level(share) }),
    svg("text", { x: left - 6, y: level(share) + 4, "text-anchor": "end" }, mostCalls * share),
    svg("text", { x: left + width + 6, y: level(share) + 4 }, `${milliseconds(mostTime * share)} ms`),
  ]);
  const marks = minutes.map((minute, index) => {
    let below = 0;
    const bars = ["ok", "failed", "refused"].filter((kind) => minute[kind]).map((kind) => {
      below += minute[kind];
      const box = { x: left + index * step + 1, y: level(below / mostCalls), width: step - 2, height: (height * minute[kind]) / mostCalls };
      return svg("rect", { class: kind, ...box }, svg("title", {}, `${minute[kind]} ${kind}`));
    });
    const dot = { class: "latency", cx: left + (index + 0.5) * step, cy: level(minute.median / mostTime), r: 2.5 };
    return below ? [...bars, svg("circle", dot, svg("title", {}, `${milliseconds(minute.median)} ms`))] : [];
  });
  const ends = [svg("text", { x: left, y: level(0) + 16 }, `${MINUTES} minutes ago`), svg("text", { x: left + width, y: level(0) + 16, "text-anchor": "end" }, "now")];
  return svg("svg", { viewBox: "0 0 570 204", role: "img", "aria-labelledby": "summary" }, grid, marks, ends);
}

function showActivity(records) {
  const age = (record) => Math.floor(Date.now() / 60000) - Math.floor(Date.parse(record.time) / 60000);
  const recent = records.filter((record) => age(record) < MINUTES);
  const count = (some, kind) => some.filter((record) => kindOf(record) === kind).length;
  const minutes = Array.from({ length: MINUTES }, (_, index) => {
    const some = recent.filter((record) => age(record) === MINUTES - 1 - index);
    return { ok: count(some, "ok"), failed: count(some, "failed"), refused: count(some, "refused"), median: percentile(some, 0.5) };
  });
  const times = `median ${milliseconds(percentile(recent, 0.5))} ms, 95th percentile ${milliseconds(percentile(recent, 0.95))} ms`;
  byId("summary").textContent = recent.length
    ? `The latest ${recent.length}: ${count(recent, "failed")} failed, ${count(recent, "refused")} refused; ${times}.`
    : `None in the last ${MINUTES} minutes.`;
  draw("chart", minutes, chart);
}

/** The outcomes of the audit log, in words. */
const OUTCOMES = {
  ok: "succeeded",
  cancelled: "cancelled by its client",
  error: "the tool reported an error",
  arguments: "its arguments were wrong",
  bad_result: "its result was unusable",
  broken_plugin: "its plugin or server does not start",
  deadline: "it ran out of time",
  memory: "it ran out of memory",
  output: "it gave too much output",
  crash: "it crashed",
  capability: "it tried something that is not granted",
  unknown_tool: "there is no such tool",
  module: "the persona does not have its module",
  deny_tools: "deny_tools names it",
  allow_tools: "allow_tools does not name it",
  no_folder: "the window has no folder",
  grant: "the persona does not grant what it needs",
  read_only: "only a tool that reads could run there",
  indirect: "it cannot run through another tool or a job",
  unconfirmed: "the user has not confirmed it",
  pinned: "the workspace is pinned to its project",
  switch_to: "the workspace may not load that persona",
};
const ANSWERS = { accepted: "The user said yes.", declined: "The user said no.", unanswered: "The user did not answer." };
const localTime = (time) => new Date(time).toLocaleString();

function logRow(record) {
  const words = `${record.decision === "refused" ? "refused: " : ""}${OUTCOMES[record.outcome] ?? record.outcome}`;
  const result = [el("span", { className: kindOf(record) }, words), record.confirmation && el("small", {}, ANSWERS[record.confirmation])];
  const project = overview.workspaces.find(({ name }) => name === record.workspace)?.project;
  const workspace = [project, el("small", {}, record.workspace)];
  return [record.tool, localTime(record.time), workspace, record.persona, result, milliseconds(record.duration_us / 1000)];
}

function showLogs(records, changes) {
  const [shown, nothing] = [records.slice(-100).reverse(), () => quiet("Nothing yet.")];
  draw("log", [shown, overview.workspaces.map(({ project }) => project)], () => (shown.length ? table(["Tool", "Time", "Workspace", "Persona", "Result", "ms"], shown.map(logRow)) : nothing()));
  draw("changes", changes, () => (changes.length ? table(["Time", "Change"], changes.map(({ time, text }) => [localTime(time), text])) : nothing()));
}
