// The workspaces and the other servers.

function indexCell(index) {
  if (!index) return el("span", { className: "quiet" }, "not indexed");
  const [done, pending, unit] = index.busy ? [index.files, index.files_pending, "files"] : [index.embedded, index.embeddings_pending, "vectors"];
  const text = index.failed ? "failed" : index.busy || pending ? `${done} of ${done + pending} ${unit}` : `${index.files} files, ${index.embedded} vectors`;
  const bar = (index.busy || pending > 0) && el("progress", { value: done, max: done + pending || 1, ariaLabel: "Indexing" });
  return [bar, ` ${text}`, ...(index.notes ?? []).map((note) => el("small", {}, note))];
}

/** A pointer's choice loads at once. Keys pass over other personas on their way, so they take Enter. */
function personaList({ name, project, persona, loadable }) {
  const options = loadable.map((other) => el("option", { value: other, defaultSelected: other === persona }, other));
  const list = el("select", { id: `persona ${name}`, ariaLabel: `Persona of ${project}` }, options);
  const hint = el("small", { hidden: true }, "Enter loads it.");
  const undo = () => ([list.value, hint.hidden] = [persona, true]);
  const load = () => {
    hint.hidden = true;
    if (list.value !== persona) pending(list, () => saveWith("persona_load", { persona_name: list.value }, name), undo);
  };
  let isBrowsing = false;
  list.onkeydown = (event) => {
    isBrowsing = !["Enter", " "].includes(event.key);
    if (event.key === "Escape") undo();
    if (event.key === "Enter" && list.value !== persona) (event.preventDefault(), load());
  };
  list.onkeyup = () => (isBrowsing = false);
  list.onchange = () => (isBrowsing ? (hint.hidden = list.value === persona) : load());
  list.onblur = () => ((isBrowsing = false), list.ariaBusy || undo());
  return [list, hint];
}

function choose(name) {
  chosen = name;
  parameters.set("workspace", name);
  history.replaceState(null, "", `?${parameters}`);
}

function workspaceRow(workspace) {
  const { name, project, persona, loadable } = workspace;
  const onchange = () => (choose(name), refresh());
  const radio = el("input", { type: "radio", name: "workspace", id: `choose ${name}`, defaultChecked: name === chosen, onchange });
  const title = el("label", {}, radio, " ", project, workspace.is_open && badge("open"), el("small", {}, name));
  const personas = loadable.length > 1 ? personaList(workspace) : `${persona} (pinned)`;
  const personaCell = overview.personas.length ? [personas, el("small", {}, `because ${workspace.origin}`)] : "None, until the configuration is valid.";
  return [title, personaCell, workspace.branch ?? "", String(workspace.tools), indexCell(workspace.index)];
}

const workspaceTable = ([workspaces]) => table(["Project", "Persona", "Branch", "Tools", "Index"], workspaces.map(workspaceRow));

function serverTable(servers) {
  const row = ({ name, source, confined, tools, running_in, problem }) => [
    [name, el("small", {}, source)],
    confined === null ? "remote" : confined ? "confined" : "not confined",
    [tools === null ? "not known yet" : String(tools), problem && el("small", {}, problem)],
    running_in.length ? running_in.map((workspace) => el("div", {}, workspace)) : "It starts at its first call.",
  ];
  return servers.length ? table(["Server", "Kind", "Tools", "Runs in"], servers.map(row)) : quiet("There are none. toolbay server adopt moves an IDE's servers here.");
}
