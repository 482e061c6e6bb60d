// Answers `runwire conformance --test TEST`. Takes the path of the compiled index.js, and TEST.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { decode, encode, sdk } = await import(pathToFileURL(process.argv[2]));
let verifier = new sdk.Verifier();

function verifierAnswer(line) {
  if (line) return JSON.stringify(verifier.push(decode(line)));
  const findings = verifier.end();
  verifier = new sdk.Verifier();
  return JSON.stringify(findings);
}

async function readerAnswer(line) {
  const [format, digits = ""] = line.split(" ");
  const chunks = Array.from(Buffer.from(digits, "hex"), (byte) => Uint8Array.of(byte));
  const found = [];
  for await (const event of new sdk.Reader(chunks, { format, onError: () => found.push("null") })) {
    found.push(encode(event));
  }
  return `[${found}]`;
}

const answer = { verifier: verifierAnswer, reader: readerAnswer }[process.argv[3]];
for (const line of readFileSync(0, "utf8").split("\n").slice(0, -1)) {
  console.log(`ok ${await answer(line)}`);
}
