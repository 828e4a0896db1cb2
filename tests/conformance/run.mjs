// Runs the suite for one revision: node run.mjs URL TOKEN REVISION
// The suite sends no token, so it goes through a proxy on loopback that adds one and changes nothing else.

import { spawn } from "node:child_process";
import { createServer, request } from "node:http";
import { join } from "node:path";

const [url, token, revision] = process.argv.slice(2);
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
  const onward = request(url, { method: incoming.method, headers, agent: false }, (answer) => {
    outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(outgoing);
  });
  onward.on("error", () => outgoing.destroy());
  outgoing.on("close", () => onward.destroy());
  incoming.pipe(onward);
});

proxy.listen(0, "127.0.0.1", () => {
  const suite = join(import.meta.dirname, "../../target/node/suite/node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const options = ["--url", `http://127.0.0.1:${proxy.address().port}/mcp`, "--requirements", revision];
  const expected = ["--expected-failures", join(import.meta.dirname, `${revision}.yaml`)];
  spawn(process.execPath, [suite, "server", ...options, ...expected], { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
