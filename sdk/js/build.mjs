// Builds SOURCE/plugin.js into built.wasm, with the packages under TOOLS: node build.mjs SOURCE TOOLS

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [source, tools] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(join(tools, "node_modules", file)));
const { build } = await load("esbuild/lib/main.js");
const { componentize } = await load("@bytecodealliance/componentize-js/src/componentize.js");

// 0.2 has every interface of 0.1 unchanged, so a plugin's imports of either lead to it.
const interfaces = {
  name: "interfaces",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^toolbay:/ }, ({ path }) => ({ path: path.replace("@0.1.0", "@0.2.0"), external: true })),
};

// The engine has no modules of its own, so the plugin and the packages that it imports become one.
const bundle = await build({
  stdin: { contents: 'export { default as tools } from "./plugin.js";', resolveDir: source },
  alias: { toolbay: resolve("toolbay.js") },
  plugins: [interfaces],
  bundle: true,
  format: "esm",
  write: false,
}).catch(() => process.exit(1));

// componentize-js takes the WIT as one text, with one package line.
const files = readdirSync("wit").map((name) => readFileSync(join("wit", name), "utf8"));
const witWorld = files.map((text, index) => (index ? text.replace(/^package .*;/m, "") : text)).join("\n");

const options = { witWorld, worldName: "plugin", disableFeatures: ["http", "fetch-event"] };
writeFileSync("built.wasm", (await componentize(bundle.outputFiles[0].text, options)).component);
