// What the panels share. The files of this folder are served as one module.

const parameters = new URLSearchParams(location.search);
const byId = (id) => document.getElementById(id);
/** The workspace that Search and Contexts are about. */
let chosen = parameters.get("workspace");

/** A POST if it has a body. It throws the daemon's message. */
async function api(path, body) {
  const options = { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${parameters.get("token")}` }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The daemon has stopped. Run toolbay console again.");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

const call = (tool, args = {}, workspace = chosen) => api("call", { workspace, tool, arguments: args });

/** Strings among the children are always text, and never markup. */
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const quiet = (text) => el("p", { className: "quiet" }, text);

/** The first cell of a row is its heading. */
function table(headings, rows) {
  const head = el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)));
  const row = ([first, ...rest]) => el("tr", {}, el("th", { scope: "row" }, first), rest.map((cell) => el("td", {}, cell)));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, rows.map(row)));
}

const drawn = new Map();

/** Draws a panel again only if its data has changed, and gives the focus back to the control that had it. */
function draw(id, data, render) {
  const key = JSON.stringify(data);
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  const focused = document.activeElement.id;
  byId(id).replaceChildren(...[render(data)].flat());
  if (document.activeElement === document.body) byId(focused)?.focus();
}

/** Shows what an action throws, until the next one. */
async function attempt(action, place = byId("problem")) {
  place.textContent = "";
  await action().catch((error) => (place.textContent = error.message));
}
