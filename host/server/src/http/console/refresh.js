// Keeping the page current.

const [REFRESH_MS, OVERVIEW_MS] = [2000, 12000];

function showOverview() {
  const { config, notice, warnings, workspaces, personas, modules, servers, policies, sources } = overview;
  byId("config").textContent = config;
  // What was refused for a fault goes with that fault.
  if (byId("fault").textContent && !notice) byId("problem").textContent = "";
  draw("fault", notice, () => notice ?? []);
  draw("warnings", warnings, () => warnings.filter((warning) => warning !== notice).map((warning) => el("li", {}, warning)));
  draw("workspaces", [workspaces, chosen], workspaceTable);
  draw("personas", [personas, modules.map(({ name }) => name)], personaGrid);
  draw("shortfalls", personas, shortfallList);
  draw("limits", [personas, policies, sources], limitList);
  draw("servers", servers, serverTable);
  draw("grants", [personas, modules, servers.map(({ name }) => name)], grantTable);
}

/** Counts the refreshes, so that a slow one does not draw over a later one. */
let refreshes = 0;

async function refresh() {
  const number = ++refreshes;
  try {
    const get = (path) => api(path, undefined, OVERVIEW_MS);
    const refusals = byId("only-refusals").checked && get("refusals");
    const [latest, records, changes, logged] = await Promise.all([get("overview"), get("activity"), get("changes"), refusals]);
    if (number !== refreshes) return;
    [overview, clockOffset] = [latest, latest.time - Date.now()];
    byId("connection").textContent = "";
    const workspace = overview.workspaces.find(({ name }) => name === chosen) ?? overview.workspaces[0];
    chosen = workspace?.name;
    for (const label of document.querySelectorAll(".chosen")) label.textContent = workspace ? `in ${workspace.project}` : "";
    showOverview();
    showActivity(records);
    showLogs(logged || records, changes);
    if (!workspace) return;
    const persona = overview.personas.find(({ name }) => name === workspace.persona);
    keepResultsCurrent(workspace.name, persona, await showContexts(workspace));
  } catch (error) {
    byId("connection").textContent = `${error.message} What this page shows may be out of date.`;
  }
}

byId("only-refusals").onchange = refresh;
for (;;) {
  if (!document.hidden || !overview) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
