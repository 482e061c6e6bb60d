// Times TypeScript bindings against JSON.parse, for languages.py.
import { readFileSync } from "node:fs";

import { decode } from "./events/index.js";

const [path, rounds] = process.argv.slice(2);
const lines = readFileSync(path, "utf8").trimEnd().split("\n");

function seconds(read) {
  const started = performance.now();
  for (const line of lines) if (!read(line)) throw new Error("a line gave no event");
  return (performance.now() - started) / 1000;
}

for (let round = 0; round < Number(rounds); round++) {
  console.log(`decode ${lines.length} ${seconds(decode)} ${seconds(JSON.parse)}`);
}
