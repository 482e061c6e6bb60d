// Has the real clients judge what is on standard input: `node clients.mjs JUDGE FOLDER`.
// Each line is one case, and gets one line of JSON. The packages are installed under FOLDER.

import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [name, folder] = process.argv.slice(2);
const require = createRequire(join(folder, "index.js"));
const { CompatibilityBoundary, enforceEvents, verifyEvents } = require("@ag-ui/client");
const { readUIMessageStream, uiMessageChunkSchema } = require("ai");
const { from, lastValueFrom, toArray } = require("rxjs");

async function accepts(read) {
  try {
    await read();
    return true;
  } catch {
    return false;
  }
}

// The index of the first event that a reader refuses, or null.
async function firstRefused(events, read) {
  if (await accepts(() => read(events))) return null;
  let index = 0;
  while (await accepts(() => read(events.slice(0, index + 1)))) index++;
  return index;
}

const drain = (observable) => lastValueFrom(observable.pipe(toArray()));

async function readMessage(chunks) {
  const stream = ReadableStream.from(structuredClone(chunks));
  for await (const _ of readUIMessageStream({ stream, terminateOnError: true }));
}

const judges = {
  "ag-ui order": (events) => firstRefused(events, (some) => drain(from(some).pipe(verifyEvents()))),
  "ai-sdk order": (chunks) => firstRefused(chunks, readMessage),
  // The client translates older forms before it checks an event.
  "ag-ui event": (event) => {
    const agent = { run: () => from([event]) };
    const translated = new CompatibilityBoundary().run({ messages: [] }, agent);
    return accepts(() => drain(translated.pipe(enforceEvents())));
  },
  "ai-sdk event": async (chunk) => (await uiMessageChunkSchema().validate(chunk)).success,
};

console.warn = () => {};
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await judges[name](JSON.parse(line))));
}
