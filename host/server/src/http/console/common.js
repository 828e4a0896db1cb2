// What the panels share. The files of this folder are served as one module.

/** How long the page waits for the daemon to save something, and to give anything else. */
const [SAVE_MS, READ_MS] = [8000, 70000];

const parameters = new URLSearchParams(location.search);
const byId = (id) => document.getElementById(id);
/** The workspace that Search and Contexts are about. */
let chosen = parameters.get("workspace");
/** What the daemon last said of itself. */
let overview;
/** How far its clock is ahead of this one, as it can be through a forwarded port. */
let clockOffset = 0;

/** The daemon gave no answer. */
class CutOff extends Error {}

/** A POST if it has a body. It throws the daemon's message. */
async function api(path, body, patience = READ_MS) {
  const headers = { authorization: `Bearer ${parameters.get("token")}` };
  // Half of the time is left for doing it.
  if (body) headers["toolbay-deadline"] = Math.round(Date.now() + clockOffset + patience / 2);
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) };
  const response = await fetch(`/api/${path}`, options).catch(({ name }) => {
    throw new CutOff(name === "TimeoutError" ? "The daemon does not answer." : "The daemon has stopped. Run toolbay console again.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

const call = (tool, args = {}) => api("call", { workspace: chosen, tool, arguments: args });

/** A request that changes something. */
const save = (path, body) =>
  api(path, body, SAVE_MS).catch((error) => {
    throw error instanceof CutOff ? new Error(`Nothing was saved. ${error.message}`) : error;
  });

const saveWith = (tool, args = {}, workspace = chosen) => save("call", { workspace, tool, arguments: args });

/** Strings among the children are always text, and never markup. */
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(2).filter((child) => child != null && child !== false));
  return element;
}

const quiet = (text) => el("p", { className: "quiet" }, text);
const badge = (text, title = "") => el("span", { className: "badge", title }, text);
const notCallable = (persona) => `The persona ${persona} lacks the tool, or wants each call confirmed. See Personas and modules.`;
const notice = (text) => el("p", { className: "notice" }, text);

/** The first cell of a row is its heading. In a narrow window, each other cell shows its column's. */
function table(headings, rows) {
  const head = el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)));
  const cell = (content, column) => {
    const element = el("td", {}, el("div", {}, content));
    element.dataset.label = head.children[column + 1].textContent;
    return element;
  };
  const row = ([first, ...rest]) => el("tr", {}, el("th", { scope: "row" }, first), rest.map(cell));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
}

/** How each cell was drawn. What the operator has done to it since does not count as a change. */
const asDrawn = new WeakMap();

/** Keeps the cells of a table that are unchanged, so that a list which is open stays so. */
function patch(old, fresh) {
  const isFrame = old.nodeName === fresh.nodeName && ["TABLE", "TBODY", "TR"].includes(old.nodeName);
  if (isFrame && old.children.length === fresh.children.length) [...fresh.children].forEach((child, index) => patch(old.children[index], child));
  else if (asDrawn.get(old) !== fresh.outerHTML) old.replaceWith(fresh);
}

const drawn = new Map();

/** Draws a panel again only if its data has changed, and gives the focus back to the control that had it. */
function draw(id, data, render) {
  const [panel, key] = [byId(id), JSON.stringify(data)];
  if (drawn.get(id) === key || panel.querySelector("[aria-busy]")) return;
  drawn.set(id, key);
  const [focused, fresh] = [document.activeElement.id, render(data)];
  const isTable = fresh instanceof HTMLTableElement;
  if (isTable) for (const cell of fresh.querySelectorAll("td, th")) asDrawn.set(cell, cell.outerHTML);
  if (isTable && panel.firstChild) patch(panel.firstChild, fresh);
  else panel.replaceChildren(...[fresh].flat());
  if (document.activeElement === document.body) byId(focused)?.focus();
}

/** Shows what an action throws, until the next one. */
async function attempt(action, place = byId("problem")) {
  place.textContent = "";
  await action().catch((error) => (place.textContent = error.message));
}

/** A control is pending until the daemon has answered. `undo` puts it back. */
async function pending(control, request, undo = () => {}) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  await attempt(() =>
    request().catch((error) => {
      undo();
      throw error;
    }),
  );
  control.ariaBusy = null;
  await refresh();
  // It has not been drawn anew, so what it showed before still holds.
  if (control.isConnected) undo();
}
