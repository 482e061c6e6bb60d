// Times `decode` and `push` against the vendor's way to read AG-UI, for typescript_sdk.py.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { Verifier, decode } from "./events/index.js";

const require = createRequire(import.meta.url); // Unlike `import`, it looks in NODE_PATH.
const { verifyEvents } = require("@ag-ui/client");
const { EventSchemas } = require("@ag-ui/core/schemas");
const { Subject } = require("rxjs");

const [path, rounds] = process.argv.slice(2);
const lines = readFileSync(path, "utf8").trimEnd().split("\n");

function own() {
  const verifier = new Verifier();
  let passed = 0;
  for (const line of lines) if (verifier.push(decode(line)).length === 0) passed++;
  return passed;
}

function peer() {
  const source = new Subject();
  let passed = 0;
  source.pipe(verifyEvents()).subscribe(() => passed++);
  for (const line of lines) source.next(EventSchemas.parse(JSON.parse(line)));
  return passed;
}

function seconds(read) {
  const started = process.cpuUsage();
  if (read() !== lines.length) throw new Error(`${read.name} refused an event`);
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1e6;
}

for (let round = 0; round < Number(rounds); round++) {
  console.log(`push ${lines.length} ${seconds(own)} ${seconds(peer)}`);
}
