// Workspaces, personas, servers and grants, and keeping the page current.

/** A control shows what was asked for. Drawing its panel again makes it show what holds. */
const change = (panel, request) => attempt(() => request.finally(() => (drawn.delete(panel), refresh())));

function indexCell(index) {
  if (!index) return el("span", { className: "quiet" }, "not indexed");
  const [done, pending, unit] = index.busy ? [index.files, index.files_pending, "files"] : [index.embedded, index.embeddings_pending, "vectors"];
  const text = index.failed ? "failed" : index.busy || pending ? `${done} of ${done + pending} ${unit}` : `${index.files} files, ${index.embedded} vectors`;
  const bar = (index.busy || pending > 0) && el("progress", { value: done, max: done + pending || 1, ariaLabel: "Indexing" });
  return [bar, ` ${text}`, ...(index.notes ?? []).map((note) => el("small", {}, note))];
}

function workspaceRow(workspace) {
  const { name, project } = workspace;
  const choose = () => {
    chosen = name;
    byId("hits").replaceChildren();
    refresh();
  };
  const radio = el("input", { type: "radio", name: "workspace", id: `choose ${name}`, checked: name === chosen, onchange: choose });
  const title = el("label", {}, radio, " ", project, workspace.is_open && el("span", { className: "badge" }, "open"), el("small", {}, name));
  const load = (event) => change("workspaces", call("persona_load", { persona_name: event.target.value }, name));
  const options = workspace.loadable.map((persona) => el("option", { value: persona, selected: persona === workspace.persona }, persona));
  const persona = options.length > 1 ? el("select", { id: `persona ${name}`, ariaLabel: `Persona of ${project}`, onchange: load }, options) : `${workspace.persona} (pinned)`;
  return [title, persona, workspace.branch ?? "", String(workspace.tools), indexCell(workspace.index)];
}

function personaGrid([personas, modules]) {
  const toggle = (persona, module) =>
    el("input", {
      type: "checkbox",
      role: "switch",
      id: `switch ${persona.name} ${module}`,
      ariaLabel: `${module} for ${persona.name}`,
      checked: persona.modules.includes(module),
      onchange: (event) => change("personas", api("switch", { persona: persona.name, module, on: event.target.checked })),
    });
  const headings = personas.map(({ name, description }) => el("span", { title: description }, name));
  return table(["Module", ...headings], modules.map((module) => [module, ...personas.map((persona) => toggle(persona, module))]));
}

/** A grant or a need, without JSON's punctuation. */
function inWords(value) {
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (typeof value !== "object") return value === "." ? "the workspace" : String(value);
  const members = Object.entries(value).filter(([, member]) => member !== false);
  return members.map(([key, member]) => (member === true ? key : typeof member === "object" && !Array.isArray(member) ? `${key} (${inWords(member)})` : `${key}: ${inWords(member)}`)).join("; ");
}

function serverTable(servers) {
  const row = ({ name, source, confined, tools, running_in, problem }) => [
    [name, el("small", {}, source)],
    confined === null ? "remote" : confined ? "confined" : "not confined",
    [tools === null ? "not known yet" : String(tools), problem && el("small", {}, problem)],
    running_in.length ? running_in.map((workspace) => el("div", {}, workspace)) : "It starts at its first call.",
  ];
  return servers.length ? table(["Server", "Kind", "Tools", "Runs in"], servers.map(row)) : quiet("There are none. toolbay server adopt moves an IDE's servers here.");
}

function grantTable([personas, modules, servers]) {
  const row = ({ name, tools, needs, plugin }) => {
    const state = plugin ? `${plugin.version ?? ""} ${plugin.state}` : servers.includes(name) ? "a server" : "built in";
    const grant = (persona) => el("div", {}, el("strong", {}, persona.name), " ", inWords(persona.grants[name] ?? {}) || "nothing");
    const having = personas.filter((persona) => persona.modules.includes(name));
    return [[name, el("small", {}, `${tools} tools, ${state}`)], inWords(needs) || "nothing", having.length ? having.map(grant) : "No persona has it."];
  };
  return table(["Module", "Its tools need", "It is granted"], modules.map(row));
}

/** What the contexts were last read for. They are read through tools, and so only when that may have changed. */
let contextsKey;
let isCutOff = false;

async function refresh() {
  try {
    const [{ config, warnings, workspaces, personas, modules, servers }, records] = await Promise.all([api("overview"), api("activity")]);
    if (isCutOff) [isCutOff, byId("problem").textContent] = [false, ""];
    const workspace = workspaces.find(({ name }) => name === chosen) ?? workspaces[0];
    chosen = workspace?.name;
    byId("config").textContent = config;
    for (const label of document.querySelectorAll(".chosen")) label.textContent = workspace ? `in ${workspace.project}` : "";
    draw("warnings", warnings, () => warnings.map((warning) => el("li", {}, warning)));
    // Drawing it again would close a list that is open.
    if (!byId("workspaces").querySelector("select:focus") || !drawn.has("workspaces")) {
      draw("workspaces", workspaces, () => table(["Project", "Persona", "Branch", "Tools", "Index"], workspaces.map(workspaceRow)));
    }
    draw("personas", [personas, modules.map(({ name }) => name)], personaGrid);
    draw("servers", servers, serverTable);
    draw("grants", [personas, modules, servers.map(({ name }) => name)], grantTable);
    showActivity(records);

    const persona = personas.find(({ name }) => name === workspace?.persona);
    const lastChange = records.findLast(({ tool, module }) => module === "workbook" && !/^(list|get|rag)_/.test(tool));
    const key = JSON.stringify([chosen, persona, lastChange?.time]);
    if (key !== contextsKey) {
      contextsKey = key;
      if (persona?.modules.includes("workbook")) await showContexts();
      else draw("contexts", key, () => quiet("Contexts scope the search of workbooks. This workspace's persona does not have the module workbook."));
    }
  } catch (error) {
    [isCutOff, byId("problem").textContent] = [true, error.message];
  }
}

byId("only-refusals").onchange = refresh;
await refresh();
setInterval(() => document.hidden || refresh(), 2000);
