// Ordinary TypeScript, and every helper of the SDK. The twin in ../python has the tools that both.toml calls.

import * as toolbay from "toolbay";
import { cluster, Content, data, files, git, model, plugin, search } from "toolbay";
import { z } from "zod";
import { z as z3 } from "zod/v3";

const http = ["api.example.com", "127.0.0.1:*"];

function inner(): never {
  throw new RangeError("no such pot");
}

const Tree = z.object({
  get kids() {
    return z.array(Tree);
  },
});

export default plugin({
  name: "kit",
  needs: { data: "write" },
  tools: {
    post_with: {
      description: "Posts JSON.",
      needs: { http },
      parameters: { library: z.enum(["global", "fetch"]), url: z.string() },
      async run({ library, url }) {
        const response =
          library === "global"
            ? await fetch(url, { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"a":"é"}' })
            : toolbay.fetch(url, { method: "POST", json: { a: "é" } });
        return [response.status, await response.json(), response.ok];
      },
    },
    fire: {
      description: "Fires a pot.",
      parameters: z.object({
        glaze: z.enum(["matt", "gloss"]).default("matt").describe("How it is finished."),
        name: z.string().trim().refine((name) => name !== "x", "is too short"),
      }),
      outputSchema: { label: z.string() },
      run: ({ glaze, name }) => ({ content: [], structuredContent: { label: `${glaze} ${name}` } }),
    },
    with_zod_3: {
      description: "Has parameters of zod 3, and of JSON Schema.",
      parameters: {
        count: z3.number().int().default(2).describe("How many."),
        note: z3.string().optional(),
        unit: { type: "string", default: "pots" },
      },
      run: ({ count, unit }) => ({ content: [`${count} ${unit}`] }),
    },
    count_nodes: {
      description: "Has a schema that contains itself.",
      parameters: { root: Tree, pair: z3.tuple([z3.string(), z3.number()]) },
      run: ({ root, pair }) => ({ kids: new Set([root.kids.length]), half: pair[0].slice(0, 1) }),
    },
    explode: {
      description: "Throws.",
      run() {
        console.log("about to fail");
        inner();
      },
    },
    copy_file: {
      description: "Copies a file into a new folder, and lists that.",
      needs: { files: "write" },
      parameters: { source: z.string(), target: z.string() },
      run({ source, target }) {
        // More than a call has handles.
        for (let round = 0; round < 300; round++) files.read(source);
        files.createFolder(files.parentOf(target));
        files.write(target, "");
        files.write(target, files.read(source).toUpperCase(), { append: true });
        return [...files.list(files.parentOf(target)).map(({ name }) => name), files.read(target)];
      },
    },
    use_git: {
      description: "Reads and changes the repository.",
      needs: { git: "write" },
      run() {
        const repository = new git.Repository();
        repository.apply({ tag: "create-branch", val: { name: "topic", checkout: true } });
        repository.perform({ tag: "create-tag", val: { name: "v1" } });
        return [
          git.currentCheckout()?.branch,
          repository.status().head.branch,
          repository.log().commits[0].subject,
          repository.show()[1].files[0].change.path,
          new TextDecoder().decode(repository.readFile("a.txt")),
          repository.blame("a.txt").totalLines,
          repository.diff().files.length,
          repository.branches().map(({ name }) => name),
          repository.tags()[0].name,
        ];
      },
    },
    keep_and_find: {
      description: "Stores a note, and searches it.",
      needs: { search: true },
      parameters: { text: z.string(), word: z.string() },
      async run({ text, word }) {
        const file = `${data.folder()}/notes/one.txt`;
        await data.withLock(() => data.replace(file, text));
        await data.withLock(() => toolbay.emit({ kept: "one" }, { resources: ["kit://notes/one"] }));
        return [
          data.scan(files.parentOf(file)).map(({ path }) => path),
          search.query(word, [file]).hits[0].text,
          search.grep(word, [file]).lines[0].number,
          search.text(file)[0].text,
        ];
      },
    },
    use_tools: {
      description: "Calls other tools.",
      needs: { tools: true },
      run: () => [
        toolbay.callTool("session_info").persona,
        toolbay.describeTool("session_info").readOnly,
        toolbay.hasTool("no_such_tool"),
        toolbay.runPython("result = a + 1", { a: 1 }).result,
      ],
    },
    use_model: {
      description: "Asks for a summary.",
      needs: { model: true },
      run: () => model.summarize("pots", { "a.txt": "Pots." }).purpose,
    },
    use_cluster: {
      description: "Sends a request that it has not declared.",
      run: () => cluster.granted().length || cluster.send("stage", "/api"),
    },
  },
  prompts: {
    ask_about: {
      description: "Asks about a topic.",
      parameters: { topic: z.string() },
      run: ({ topic }) =>
        new Content([
          { type: "text", text: `About ${topic}?` },
          { type: "text", text: "Yes.", role: "assistant" },
        ]),
    },
  },
  resources: { "kit://notes/{name}": { name: "note", description: "A note.", read: ({ name }) => ({ name }) } },
  listResources: () => [{ uri: "kit://notes/one", name: "one" }],
  extract: (path) => search.isolated("all", () => files.read(path)) ?? "",
  complete: ({ value }) => [`${value}tery`],
  brief: () => ({ kit: "ready" }),
  workflows: () => [
    { name: "throw", description: "Throws a pot.", inputSchema: '{"type": "object"}', tools: [], runner: "explode" },
  ],
});
