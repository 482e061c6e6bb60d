// The generated SDK as a user has it. test_typescript_sdk.py compiles this, and runs each check.

import * as acp from "./acp/index.js";
import * as named from "./named/index.js";
import {
  DecodeError,
  Kind,
  OrderError,
  ReadError,
  Reader,
  Verifier,
  Writer,
} from "./reply/index.js";
import type { Finding, ReaderOptions } from "./reply/index.js";
import * as rpc from "./rpc/index.js";
import * as tokens from "./tokens/index.js";

function same(got: unknown, expected: unknown): void {
  const [a, b] = [JSON.stringify(got), JSON.stringify(expected)];
  if (a !== b) throw new Error(`expected ${b}, got ${a}`);
}

async function thrown<E>(type: new (...all: never[]) => E, attempt: () => unknown): Promise<E> {
  try {
    await attempt();
  } catch (error) {
    if (error instanceof type) return error;
    throw error;
  }
  throw new Error("nothing was thrown");
}

async function all<T>(events: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const event of events) found.push(event);
  return found;
}

const rules = (findings: Finding[]) => findings.map((each) => each.rule);
const bytes = (text: string) => new TextEncoder().encode(text);

/** Uses one buffer for every chunk, as a loop over `read` does. */
async function* bytewise(data: Uint8Array): AsyncIterable<Uint8Array> {
  const buffer = new Uint8Array(1);
  for (const byte of data) yield buffer.fill(byte);
}

export const checks: { [name: string]: () => unknown } = {
  async "stripped lines are not taken for an empty stream"() {
    const lines = ["event: stop", 'data: {"type":"stop","n":1}', ""];
    const error = await thrown(ReadError, () => all(new Reader(lines)));
    same(error.reason.includes("no line ends"), true);
  },

  "findings name the rule and quote no text"() {
    const verifier = new Verifier();
    const id = "secret".repeat(100);
    same(verifier.push({ type: "start", n: 0 }), []);
    same(verifier.push({ type: "open", n: 1, id, role: `${id}1` }), []);
    same(verifier.push({ type: "delta", n: 2, id, role: `${id}1`, text: "" }), []);
    const message = "differs from what this block began with";
    same(verifier.push({ type: "delta", n: 3, id, role: `${id}2`, text: "" }), [
      {
        rule: "mismatch",
        severity: "error",
        scope: "block",
        message,
        position: 4,
        pointer: "/role",
      },
    ]);
    same(rules(verifier.push({ type: "start", n: 7 })), ["sequence-gap"]);
    same(rules(verifier.end()), ["missing-end"]);
  },

  async "the shortest member that can overflow is found, though another replaces it"() {
    for (const rest of ["", ',"a":1e15', ',"a":0,"b":"","c":true,"d":null,"e":1234567']) {
      const error = await thrown(rpc.DecodeError, () => rpc.decode(`{"":1e309,"":1${rest}}`));
      same(error.reason, "a number is too large for a double");
    }
  },

  "joined text has a limit"() {
    const verifier = new Verifier();
    const block = { id: "a", role: "r" };
    verifier.push({ type: "start", n: 0 });
    verifier.push({ type: "open", n: 1, ...block });
    const text = "x".repeat(1 << 24);
    same(verifier.push({ type: "delta", n: 2, ...block, text }), []);
    same(rules(verifier.push({ type: "delta", n: 3, ...block, text: "x" })), ["order-limit"]);
    same(verifier.push({ type: "close", n: 4, id: "a", whole: "" }), []);
  },

  async "a refused event leaves no trace in the writer"() {
    let text = "";
    const writer = new Writer({ write: (more) => (text += more) });
    const refuses = async (rule: string, attempt: () => unknown) => {
      const before = text;
      same([(await thrown(OrderError, attempt)).findings[0]?.rule, text], [rule, before]);
    };
    await refuses("missing-start", () => writer.write({ type: "stop" }));
    writer.write({}, Kind.START);
    writer.write(Object.freeze({ type: "open", id: "a", role: "r" }));
    writer.write({ type: "delta", id: "a", role: "r", text: "x" });
    for (let round = 0; round < 2; round++) {
      await refuses("mismatch", () =>
        writer.write({ type: "delta", id: "a", role: "", text: "?" }),
      );
      await refuses("bad-join", () => writer.write({ type: "close", id: "a", whole: "y" }));
      await refuses("unclosed", () => writer.write({ type: "stop" }));
      await refuses("missing-end", () => writer.close());
    }
    // @ts-expect-error: an id is a string.
    same((await thrown(DecodeError, () => writer.write({ type: "open", id: 5 }))).pointer, "/id");
    await thrown(DecodeError, () => writer.write({ more: NaN }, Kind.STOP));
    writer.write({ type: "delta", id: "a", role: "r", text: "y" });
    writer.write({ type: "close", id: "a", whole: "xy" });
    for (const kind of [Kind.STOP, Kind.START, Kind.STOP]) writer.write({ n: 9 }, kind);
    same(writer.close(), "data: [END]\n\n");
    same(text.split("\n\n")[0], 'event: start\ndata: {"type":"start","n":0}');
    same(
      (await all(new Reader(text))).map((event) => event.n),
      [0, 1, 2, 3, 4, 5, 0, 1],
    );
    same(
      new Writer(null, { format: "jsonl" }).write({ type: "start" }),
      '{"type":"start","n":0}\n',
    );
  },

  async "chunks may end anywhere"() {
    const texts = [
      '{"type":"start","n":0,"😀":1}\n\n{"type":"stop","n":1}',
      ': hi\nevent: start\ndata: {"type":"start",\ndata:"n":0,"😀":1}\n\nevent: ping\ndata: {}\n\n' +
        'id: 1\ndata: {"type":"stop","n":1}\n\ndata: [END]\n\ndata: not read\n\n',
    ];
    for (const newline of ["\n", "\r", "\r\n"]) {
      for (const text of texts.map((each) => `\ufeff${each.replace(/\n/g, newline)}`)) {
        const data = bytes(text);
        for (const source of [
          text,
          text.split(""),
          data,
          bytewise(data),
          new Response(data).body,
        ]) {
          const reader = new Reader(source);
          same(await all(reader), [
            { type: "start", n: 0, "😀": 1 },
            { type: "stop", n: 1 },
          ]);
          same(reader.sawSentinel, text.includes("[END]"));
        }
      }
    }
  },

  async "reading goes on after bad events"() {
    const events = [
      "x".repeat(99),
      "{secret",
      '{"type":"stop"}',
      '{"type":"~","n":1}',
      '{"type":"stop","n":1}',
    ];
    for (const [frame, lines] of [
      ["$\n", [1, 2, 3, 4]],
      ["data: $\n\n", [1, 3, 5, 7]],
    ] as const) {
      const text = events.map((event) => frame.replace("$", event)).join("");
      const data = bytes(text).map((byte) => (byte === "~".charCodeAt(0) ? 0xff : byte));
      for (const source of [data, bytewise(data)]) {
        const errors: ReadError[] = [];
        const options: ReaderOptions = { onError: (error) => errors.push(error), maxBytes: 30 };
        same(await all(new Reader(source, options)), [{ type: "stop", n: 1 }]);
        same(
          errors.map((error) => error.line),
          lines,
        );
        same(errors.join().includes("secret"), false);
      }
    }
  },

  async "an endless line is refused at the limit, and its stream is cancelled"() {
    let isCancelled = false;
    const stream = new ReadableStream<Uint8Array>({
      pull: (controller) => controller.enqueue(bytes("x".repeat(100))),
      cancel: () => void (isCancelled = true),
    });
    const error = await thrown(ReadError, () => all(new Reader(stream, { maxBytes: 1000 })));
    same(error.message, "line 1: the event is longer than 1,000 bytes");
    same([isCancelled, stream.locked], [true, false]);
  },

  async "text is written bare or refused"() {
    const writer = new tokens.Writer();
    const frames = ['"a"', " ", "b\nc"].map((text) => writer.write(text));
    same(frames, ['data: "a"\n\n', "data:  \n\n", "data: b\ndata: c\n\n"]);
    for (const lost of ["", "a\r", "[END]"]) {
      await thrown(tokens.DecodeError, () => writer.write(lost));
    }
  },

  async "names can be the kinds"() {
    const texts = ["a\n b", "12", '"q"', "\r", ""];
    const events: named.Event[] = [{ event: "step", data: { n: 1 } }];
    for (const data of texts) events.push({ event: "log", data });
    const writer = new named.Writer();
    const frames = events.map((event) => writer.write(event));
    same(frames.slice(0, 2), [
      'event: step\ndata: {"n":1}\n\n',
      "event: log\ndata: a\ndata:  b\n\n",
    ]);
    same(await all(new named.Reader(frames)), events);
  },

  async "a result is decoded by its method"() {
    const reason: string = acp.decodeResult("session/prompt", {
      stopReason: "end_turn",
    }).stopReason;
    same(reason, "end_turn");
    same(acp.decodeResult("constructor", 5), 5);
    const error = await thrown(acp.DecodeError, () =>
      acp.decodeResult("session/new", { sessionId: 1 }),
    );
    same(error.pointer, "/sessionId");
    const answer = '{"jsonrpc":"2.0","id":1,"result":{"stopReason":"end_turn"}}';
    const verifier = new acp.Verifier();
    const params = '"params":{"protocolVersion":1}';
    verifier.push(acp.decode(`{"jsonrpc":"2.0","id":1,"method":"initialize",${params}}`));
    same(rules(verifier.push(acp.decode(answer))), ["mismatch"]);
    same(new acp.Verifier({ oneWay: true }).push(acp.decode(answer)), []);
  },

  async "a schema keeps its names, and any of its types can be decoded"() {
    const own: rpc.Writer = rpc.decodeAs("Writer", '{"sum": 3}');
    const writer: rpc.sdk.Writer = new rpc.sdk.Writer();
    same(writer.write({ id: 1, method: "add", sums: { own } }), '{"id":1,"method":"add","sums":{"own":{"sum":3}}}\n');
    same((await thrown(rpc.DecodeError, () => rpc.fromValue("Writer", {}))).pointer, "/sum");
    // @ts-expect-error: there is no such type.
    await thrown(TypeError, () => rpc.fromValue("toString", {}));
  },

  "the variant that lists most members wins"() {
    // Only `Many` lists `b`, and so holds a `b` that is no object as `Raw`.
    const value = rpc.fromValue("Choice", { a: 1, b: 2 });
    same("b" in value && value.b instanceof rpc.Raw, true);
    same(rpc.fromValue("Choice", value), { a: 1, b: 2 });
  },
};
