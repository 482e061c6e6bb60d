// Answers `runwire conformance`. Takes the path of the compiled index.js of TypeScript bindings.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { decode, encode, DecodeError } = await import(pathToFileURL(process.argv[2]));

for (const line of readFileSync(0, "utf8").split("\n").slice(0, -1)) {
  try {
    console.log(`ok ${encode(decode(line))}`);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    console.log(`error ${error.message}`);
  }
}
