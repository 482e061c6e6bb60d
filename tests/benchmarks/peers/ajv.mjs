// usage: node ajv.mjs KINDS.json STREAM. Prints the number of lines and of invalid ones.
import { createReadStream, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(import.meta.url);
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const { field, splits, types, kinds } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const ajv = addFormats(new Ajv({ strict: false }));
ajv.addSchema({ $id: "types", $defs: types });
const validators = new Map(Object.entries(kinds).map(([kind, s]) => [kind, ajv.compile(s)]));

let lines = 0;
let invalid = 0;
createInterface({ input: createReadStream(process.argv[3], { highWaterMark: 1 << 18 }) })
  .on("line", (line) => {
    const event = JSON.parse(line);
    const split = splits[event[field]];
    const validate = validators.get(split ? `${event[field]}/${event[split]}` : event[field]);
    lines++;
    if (!validate(event)) invalid++;
  })
  .on("close", () => console.log(lines, invalid));
