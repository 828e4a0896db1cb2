// Search and contexts, in the chosen workspace and under its persona.

function hit(found) {
  const place = found.start_line ? `${found.path}:${found.start_line}` : `${found.workbookName} / ${found.filename ?? found.path}`;
  return el("li", {}, el("strong", {}, place), found.page && ` page ${found.page}`, el("pre", {}, found.preview ?? found.text));
}

let searches = 0;

async function search() {
  const [query, number] = [byId("query").value, ++searches];
  byId("hits").replaceChildren(quiet("Searching…"));
  const asked = byId("scope").value === "code" ? call("workspace_search_semantic", { query, top_k: 5 }) : call("rag_search_content", { query });
  const shown = await asked.then(
    ({ items, results = items }) => (results.length ? el("ul", { className: "items" }, results.map(hit)) : quiet("Nothing was found.")),
    (error) => el("p", { className: "notice" }, error.message),
  );
  if (number === searches) byId("hits").replaceChildren(shown);
}

byId("search").onsubmit = (event) => {
  event.preventDefault();
  search();
};

/** With no context, it makes a new one. */
function edit(context, workbooks) {
  const box = ({ id, name }) => el("label", {}, el("input", { type: "checkbox", value: id, checked: context?.workbook_ids.includes(id) }), " ", name);
  byId("editor-title").textContent = context ? "Edit the context" : "New context";
  byId("editor-problem").textContent = "";
  byId("context-name").value = context?.name ?? "";
  byId("context-folders").value = context?.folders?.join("\n") ?? "";
  byId("context-workbooks").replaceChildren(...(workbooks.length ? workbooks.map(box) : [quiet("There are none yet.")]));
  byId("context-form").onsubmit = (event) => {
    event.preventDefault();
    const fields = {
      name: byId("context-name").value,
      workbook_ids: [...byId("context-workbooks").querySelectorAll(":checked")].map((input) => input.value),
      folders: byId("context-folders").value.split("\n").map((name) => name.trim()).filter(Boolean),
    };
    attempt(async () => {
      await (context ? call("update_context", { context_id: context.id, updates: fields }) : call("create_context", fields));
      byId("editor").close();
      await showContexts();
    }, byId("editor-problem"));
  };
  byId("editor").showModal();
}

byId("cancel").onclick = () => byId("editor").close();

function contextList({ contexts, active, workbooks }) {
  const change = (tool, args) => attempt(() => call(tool, args).then(showContexts));
  const item = (context) => {
    const [isActive, context_id] = [context.id === active, context.id];
    const button = (key, label, onclick) => el("button", { id: `${key} ${context_id}`, ariaLabel: `${label} ${context.name}`, onclick }, label);
    const names = context.workbook_ids.map((id) => workbooks.find((workbook) => workbook.id === id)?.name ?? id);
    const scope = names.join(", ") + (context.folders ? `; in ${context.folders.join(", ")}` : "");
    const buttons = [
      button("toggle", isActive ? "Deactivate" : "Activate", () => (isActive ? change("deactivate_context") : change("activate_context", { context_id }))),
      button("edit", "Edit", () => edit(context, workbooks)),
      button("delete", "Delete", () => confirm(`Delete the context ${context.name}? Its workbooks stay.`) && change("delete_context", { context_id })),
    ];
    const title = el("div", {}, el("strong", {}, context.name), isActive && el("span", { className: "badge" }, "active"), el("small", {}, scope));
    return el("li", { className: "row spread" }, title, el("div", { className: "row" }, buttons));
  };
  return [
    quiet(active ? "Workbook search here keeps to the active context." : "No context is active, so workbook search covers all workbooks."),
    el("ul", { className: "items" }, contexts.map(item)),
    el("button", { id: "new-context", onclick: () => edit(null, workbooks) }, "New context"),
  ];
}

async function showContexts() {
  const workspace = chosen;
  const lists = Promise.all([call("list_contexts"), call("list_workbooks", { context_id: "all", include_archived: true })]);
  const data = await lists.then(([contexts, { workbooks }]) => ({ ...contexts, workbooks }), (error) => ({ problem: error.message }));
  if (workspace === chosen) draw("contexts", data, () => (data.problem ? quiet(data.problem) : contextList(data)));
}
