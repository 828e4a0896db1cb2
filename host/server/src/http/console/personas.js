// Personas, their modules and grants, and the policies above them.

const toml = (lines, otherwise) => (lines.length ? el("pre", {}, lines.join("\n")) : otherwise);

function moduleSwitch(persona, module) {
  const [isOn, { may_have }] = [persona.modules.includes(module), persona.access[module]];
  const control = el("input", { type: "checkbox", role: "switch", id: `switch ${persona.name} ${module}`, defaultChecked: isOn, disabled: !may_have });
  control.ariaLabel = `${module} for ${persona.name}`;
  if (!may_have) control.title = `The policy ${persona.policy} does not give it this module.`;
  control.onclick = () => !control.ariaBusy;
  control.onchange = () => pending(control, () => save("switch", { persona: persona.name, module, on: control.checked }), () => (control.checked = isOn));
  return control;
}

function personaGrid([personas, modules]) {
  if (!personas.length) return quiet("There are no personas until the configuration is valid.");
  const headings = personas.map(({ name, description }) => el("span", { title: description }, name));
  return table(["Module", ...headings], modules.map((module) => [module, ...personas.map((persona) => moduleSwitch(persona, module))]));
}

function shortfallItem(persona, module, { withheld, tools, advice, toml: lines, can_be_added }) {
  const grant = (event) => pending(event.target, () => save("grant", { persona, module, toml: lines }));
  const button = el("button", { id: `grant ${persona} ${module}`, ariaLabel: `Add this grant of ${module} to ${persona}`, onclick: grant }, "Add this grant");
  const summary = el("summary", {}, el("strong", {}, `${module} for ${persona}`), `: ${withheld} of ${tools} tools are withheld`);
  const id = `shortfall ${persona} ${module}`;
  return el("details", { id, open: byId(id)?.open ?? false }, summary, quiet(advice), el("pre", {}, lines), can_be_added && button);
}

const shortfallList = (personas) =>
  personas.flatMap(({ name, access }) =>
    Object.entries(access).flatMap(([module, { shortfall }]) => (shortfall ? [shortfallItem(name, module, shortfall)] : [])),
  );

function grantTable([personas, modules, servers]) {
  const row = ({ name, tools, full_grant, plugin, policy, signed_by }) => {
    const state = plugin ? `${plugin.version ?? ""} ${plugin.state}` : servers.includes(name) ? "a server" : "built in";
    const facts = [`${tools} tools, ${state}`, policy && `from the policy ${policy}`, ...signed_by.map((key) => `must be signed by ${key}`)];
    const having = Map.groupBy(personas.filter(({ modules }) => modules.includes(name)), ({ access }) => access[name].grant.join("\n"));
    const grant = (alike) => el("div", {}, el("strong", {}, alike.map(({ name }) => name).join(", ")), toml(alike[0].access[name].grant, ": nothing"));
    const title = [name, ...facts.filter(Boolean).map((fact) => el("small", {}, fact))];
    return [title, toml(full_grant, "nothing"), having.size ? [...having.values()].map(grant) : "No persona has it."];
  };
  return table(["Module", "All its tools need", "It is granted"], modules.map(row));
}

function limitList([personas, policies, sources]) {
  const from = (kind, entries) => entries && `${kind} may be added only from: ${entries.join(", ") || "nowhere"}.`;
  const rules = ({ plugins, servers, signed_by }) => [from("Plugins", plugins), from("Servers", servers), signed_by && `Plugins must be signed by ${signed_by}.`];
  const policy = (file) => {
    const own = sources.filter((source) => source.file === file).flatMap(rules);
    return el("li", {}, el("strong", {}, file), own.filter(Boolean).map((rule) => el("small", {}, rule)));
  };
  const row = ({ name, policy, allow_tools, deny_tools, confirm_tools }) => [
    name,
    policy ?? "no policy",
    allow_tools ? allow_tools.join(", ") || "none" : "all",
    deny_tools.join(", ") || "none",
    confirm_tools.join(", ") || "none",
  ];
  return [
    policies.length ? el("ul", { className: "items" }, policies.map(policy)) : quiet("No policy applies."),
    table(["Persona", "Limited by", "Allowed tools", "Denied tools", "The user confirms"], personas.map(row)),
  ];
}
