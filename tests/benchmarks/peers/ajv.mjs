// usage: node ajv.mjs readline|bytes KINDS.json STREAM
// Prints the number of lines and of invalid ones.
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(import.meta.url);
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const [reader, table, stream] = process.argv.slice(2);
const { field, splits, types, kinds } = JSON.parse(readFileSync(table, "utf8"));
const ajv = addFormats(new Ajv({ strict: false }));
ajv.addSchema({ $id: "types", $defs: types });
const validators = new Map(Object.entries(kinds).map(([kind, s]) => [kind, ajv.compile(s)]));

let lines = 0;
let invalid = 0;

function check(line) {
  const event = JSON.parse(line);
  const split = splits[event[field]];
  const validate = validators.get(split ? `${event[field]}/${event[split]}` : event[field]);
  lines++;
  if (!validate(event)) invalid++;
}

const input = createReadStream(stream, { highWaterMark: 1 << 18 });
if (reader === "readline") {
  await once(createInterface({ input }).on("line", check), "close");
} else {
  let rest = Buffer.alloc(0);
  for await (const chunk of input) {
    const bytes = Buffer.concat([rest, chunk]);
    let start = 0;
    for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) {
      check(bytes.toString("utf8", start, end));
    }
    rest = bytes.subarray(start);
  }
}
console.log(lines, invalid);
