// Builds a plugin's file into built.wasm: node build.mjs FILE TOOLS TYPES
// TOOLS has the packages, and TYPES gets the interfaces' types. The working folder has this SDK, and wit/.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [file, tools, types] = process.argv.slice(2);
const packages = join(tools, "node_modules");
const load = (/** @type {string} */ module) => import(pathToFileURL(join(packages, module)).href);
const { build } = await load("esbuild/lib/main.js");
const { componentize } = await load("@bytecodealliance/componentize-js/src/componentize.js");
const { guestTypes } = await load("@bytecodealliance/jco/dist/cmd/types.js");

/** A folder of WIT files as one nested package. */
function nested(/** @type {string} */ folder) {
  const text = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
  const packageLine = /^package (.*);/gm;
  return `package ${[...text.matchAll(packageLine)][0][1]} {${text.replace(packageLine, "")}}`;
}

// componentize-js takes the WIT as one text.
const wasi = join(packages, "@bytecodealliance/jco/lib/wit/builtin/0.2.12");
const folders = ["wit", ...["clocks", "filesystem", "io"].map((name) => join(wasi, `wasi-${name}`))];
const witWorld = [readFileSync("world.wit", "utf8"), ...folders.map(nested)].join("\n");
writeFileSync("plugin.wit", witWorld);
await guestTypes("plugin.wit", { outDir: types, quiet: true });

// 0.2 has every interface of 0.1 unchanged, so a plugin's imports of either lead to it.
const interfaces = {
  name: "interfaces",
  setup: (/** @type {import("esbuild").PluginBuild} */ bundler) =>
    bundler.onResolve({ filter: /^(toolbay|wasi):/ }, ({ path }) => ({
      path: path.replace("@0.1.0", "@0.2.0"),
      external: true,
    })),
};

// The engine has no modules of its own, so the plugin and the packages that it imports become one.
const bundle = await build({
  entryPoints: ["runtime/exports.ts"],
  alias: { toolbay: resolve("toolbay/index.ts"), "toolbay-plugin-source": file },
  nodePaths: [packages],
  plugins: [interfaces],
  bundle: true,
  format: "esm",
  target: "es2022",
  sourcemap: "external",
  outfile: "source.js",
  write: false,
}).catch(() => process.exit(1));
const [map, code] = bundle.outputFiles.map((/** @type {{ text: string }} */ output) => output.text);

/** For each line of the bundle that the author wrote, where it is from. @type {Record<number, string>} */
const origins = {};
const sourceMap = new SourceMap(JSON.parse(map));
code.split("\n").forEach((/** @type {string} */ text, /** @type {number} */ index) => {
  const { generatedLine, originalSource, originalLine } = sourceMap.findEntry(index, text.length);
  const source = generatedLine === index ? relative(dirname(file), originalSource) : "..";
  if (!/^\.\.|node_modules/.test(source)) origins[index + 1] = `${source}:${originalLine + 1}`;
});

try {
  const source = `${code}\nconst TOOLBAY_ORIGINS = ${JSON.stringify(origins)};`;
  const { component } = await componentize(source, { witWorld, worldName: "plugin", disableFeatures: ["fetch-event"] });
  writeFileSync("built.wasm", component);
} catch (error) {
  console.error(error.message.replace(/source\.js:(\d+):\d+/g, (place, line) => origins[line] ?? place));
  process.exit(1);
}
