// The contexts of the chosen workspace.

/** With no context, it makes a new one. */
function edit(context, workbooks) {
  const workspace = chosen;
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
      await (context ? saveWith("update_context", { context_id: context.id, updates: fields }, workspace) : saveWith("create_context", fields, workspace));
      byId("editor").close();
      await refresh();
    }, byId("editor-problem"));
  };
  byId("editor").showModal();
}

byId("cancel").onclick = () => byId("editor").close();

function contextList({ contexts, active, workbooks, callable, persona }) {
  const button = (id, label, tool, onclick) => el("button", { id, disabled: !callable.includes(tool), onclick }, label);
  const item = (context) => {
    const [isActive, context_id] = [context.id === active, context.id];
    const change = (tool, args) => (event) => pending(event.target, () => saveWith(tool, args));
    const remove = (event) => confirm(`Delete the context ${context.name}? Its workbooks stay.`) && change("delete_context", { context_id })(event);
    const buttons = [
      isActive
        ? button(`toggle ${context_id}`, "Deactivate", "deactivate_context", change("deactivate_context"))
        : button(`toggle ${context_id}`, "Activate", "activate_context", change("activate_context", { context_id })),
      button(`edit ${context_id}`, "Edit", "update_context", () => edit(context, workbooks)),
      button(`delete ${context_id}`, "Delete", "delete_context", remove),
    ];
    for (const each of buttons) each.ariaLabel = `${each.textContent} ${context.name}`;
    const names = context.workbook_ids.map((id) => workbooks.find((workbook) => workbook.id === id)?.name ?? "a deleted workbook");
    const scope = names.join(", ") + (context.folders ? `; in ${context.folders.join(", ")}` : "");
    const title = el("div", {}, el("strong", {}, context.name), isActive && badge("active"), el("small", {}, scope));
    return el("li", { className: "row spread" }, title, el("div", { className: "row" }, buttons));
  };
  return [
    quiet(active ? "Workbook search here keeps to the active context." : "No context is active, so workbook search covers all workbooks."),
    el("ul", { className: "items" }, contexts.map(item)),
    button("new-context", "New context", "create_context", () => edit(null, workbooks)),
    ...(callable.includes("create_context") ? [] : [quiet(`Contexts cannot be changed here. ${notCallable(persona)}`)]),
  ];
}

/** Returns what it has read, which decides a search of workbooks too. */
async function showContexts({ name, persona, callable }) {
  const read = () => Promise.all([call("list_contexts"), call("list_workbooks", { context_id: "all", include_archived: true })]);
  const data = ["list_contexts", "list_workbooks"].every((tool) => callable.includes(tool))
    ? await read().then(([contexts, { workbooks }]) => ({ ...contexts, workbooks, callable, persona }), (error) => ({ problem: error.message }))
    : { problem: `Contexts scope the search of workbooks. ${notCallable(persona)}` };
  if (name === chosen) draw("contexts", [name, data], () => (data.problem ? quiet(data.problem) : contextList(data)));
  return data;
}
