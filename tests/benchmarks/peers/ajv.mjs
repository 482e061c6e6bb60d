// usage: node ajv.mjs readline|bytes KINDS.json|SCHEMA.json STREAM
// Prints the number of lines and of invalid ones.
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(import.meta.url);
const addFormats = require("ajv-formats");

const [reader, table, stream] = process.argv.slice(2);
const given = JSON.parse(readFileSync(table, "utf8"));
const Ajv = require(given.$schema?.includes("draft-07") ? "ajv" : "ajv/dist/2020");
const ajv = addFormats(new Ajv({ strict: false, logger: false }));
const validate = given.kinds ? byKind(given) : ajv.compile(given);

function byKind({ field, splits, types, kinds }) {
  ajv.addSchema({ $id: "types", $defs: types });
  const validators = new Map(Object.entries(kinds).map(([kind, s]) => [kind, ajv.compile(s)]));
  return (event) => {
    const split = splits[event[field]];
    return validators.get(split ? `${event[field]}/${event[split]}` : event[field])(event);
  };
}

let lines = 0;
let invalid = 0;

function check(line) {
  lines++;
  if (!validate(JSON.parse(line))) invalid++;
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
