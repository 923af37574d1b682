import assert from "node:assert";
import { Duplex, PassThrough } from "node:stream";
import { createRouter } from "../../../src/connectors/http/server.ts";
import { fillHeader, fillUrl } from "../../../src/connectors/http/template.ts";
import { nestsTooDeep } from "../../../src/connectors/json.ts";
import { isSunTime, parseTime } from "../../../src/connectors/schedule/times.ts";
import { timetableOf } from "../../../src/connectors/schedule/timetable.ts";
import { datagramReader } from "../../../src/connectors/sockets/udp.ts";
import { encodeMessage } from "../../../src/connectors/wire/encode.ts";
import { readConnection } from "../../../src/connectors/wire/reader.ts";
import { byteMutator, inPieces, pick } from "../mutate.ts";
import { isPlainError } from "./errors.ts";

const SAMPLES = [
  '{"a":[1,{"b":nan}]}\n{"a":2}\n',
  "lux,hum\r\n1,2\r\n3,4\r\n",
  "a:1 b:2\n",
  "on;off;",
  "\xff\xfe1\0",
];
const WORDS = ["[".repeat(300), "]".repeat(300), "\r", "\n", "GET /", "%", "__proto__"];
const mutateStream = byteMutator(SAMPLES, WORDS);

/** Stands in for the engine, and keeps what a listener emits. */
function listenerWith(params) {
  const emitted = [];
  const say = () => {};
  const emit = (value) => emitted.push(value) > 0;
  const context = { node: "it", params, live: true, emit, note: say, warn: say, drop: say, setStatus: say };
  const judge = (tally) => {
    for (const value of emitted) assert(value !== undefined && !nestsTooDeep(value, -2));
    tally(emitted.length > 0);
  };
  return { context, emitted, judge };
}

const post = (type, body, length = `Content-Length: ${body.length}`) =>
  `POST /a/b?token=sesame&x=%C3%A9 HTTP/1.1\r\nHost: localhost\r\nContent-Type: ${type}\r\n${length}\r\n\r\n${body}`;
const mutateRequest = byteMutator(
  [
    post("application/json", '{"a":[1,nan]}'),
    post("application/x-www-form-urlencoded", "a=1&a=2&b=%20"),
    post("text/plain; charset=latin1", "2\r\non\r\n0\r\n\r\n", "Transfer-Encoding: chunked"),
    "GET /a/ HTTP/1.1\r\nAuthorization: Bearer sesame\r\nExpect: 100-continue\r\n\r\n",
  ],
  WORDS,
);
const mutateBody = byteMutator(['{"a":[1,nan]}', "a=1&a=2&b=%20"], WORDS);

/** The bytes go through Node's own server, by a stream in place of a socket. */
export const httpRequest = {
  talliesItself: true,
  make: (random) =>
    random() < 0.5
      ? mutateRequest(random)
      : Buffer.from(
          post(
            pick(random, [
              "application/json",
              "application/x-www-form-urlencoded",
              "text/plain; charset=utf-16",
            ]),
            Buffer.from(mutateBody(random)).toString("latin1"),
          ),
          "latin1",
        ),
  async feed(bytes, tally) {
    const { context, emitted, judge } = listenerWith({
      host: "127.0.0.1",
      path: "/a/*",
      token: "sesame",
      maxBytes: 900,
    });
    context.drop = (_, message) =>
      assert.doesNotMatch(message, /Cannot read prop|is not a function|call stack/);
    const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
    createRouter(new Set([{ context, origins: [] }])).emit("connection", socket);
    socket.push(bytes);
    await new Promise(setImmediate);
    socket.destroy();
    if (emitted.length > 0) assert.match(decodeLoosely(bytes), /sesame/);
    judge(tally);
  },
  refuses: () => false,
};

function decodeLoosely(bytes) {
  return String(bytes).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

const mutateText = byteMutator(["hall", "..", "a/b?c#d", "é\r\n", "%2e", "02 00 FF"], ["\\", "{a}", "."]);

export const outgoingText = {
  make: (random) => [String(mutateText(random)), String(mutateText(random))],
  feed([a, b]) {
    const send = (write) => encodeMessage(a, { params: { write, delimiter: "\n" }, drop() {} });
    assert.doesNotMatch(String(send("text") ?? ""), /[\r\n][^\r\n]/);
    send("bytes");
    const url = fillUrl("http://localhost/x/{a}/y?b={b}", { a, b }, undefined);
    assert.deepEqual(url.pathname.split("/").map(decodeURIComponent), ["", "x", a, "y"]);
    assert.deepEqual([...url.searchParams], [["b", b]]);
    assert.doesNotMatch(fillHeader("{b}", { b }, undefined), /[\r\n\0]/);
  },
  refuses: isPlainError,
};

export const wireBytes = {
  talliesItself: true,
  make: (random) => ({
    pieces: inPieces(mutateStream(random), random),
    read: pick(random, ["rows", "rows", "lines", "text", "bytes"]),
    delimiter: pick(random, [undefined, undefined, ";", "\r\n"]),
    isCaller: random() < 0.5,
  }),
  async feed({ pieces, read, delimiter, isCaller }, tally) {
    const { context, judge } = listenerWith({ read, delimiter, maxBytes: 900 });
    const stream = new PassThrough();
    const reading = readConnection({ name: "it", stream, isCaller }, context, new AbortController().signal);
    for (const piece of pieces) stream.write(piece);
    stream.end();
    await reading;
    judge(tally);
  },
  refuses: () => false,
};

export const udpPacket = {
  talliesItself: true,
  make: (random) => ({ packet: mutateStream(random), format: pick(random, ["auto", "json", "text"]) }),
  feed({ packet, format }, tally) {
    const { context, judge } = listenerWith({ format, maxBytes: 900, allow: ["127.0.0.0/8"] });
    datagramReader(context)(Buffer.from(packet), { address: "127.0.0.1" });
    judge(tally);
  },
  refuses: () => false,
};

const mutateTime = byteMutator(
  ["07:30", "mon-fri 2:30:15", "sunset-30min", "sat,sun dawn + 1h", "*/5 * * * *", "0 0 2 L * 5#2", "@daily"],
  ["*", ",", "-", "/", "L", "W", "feb", "31", " ", "?"],
);

export const scheduleTime = {
  make: (random) => ({
    text: String(mutateTime(random)),
    from: Math.floor(random() * 4e9) * 1_000,
    zone: pick(random, ["UTC", "Europe/Berlin", "Australia/Lord_Howe"]),
  }),
  feed({ text, from, zone }) {
    const isBySun = isSunTime(parseTime(text));
    const timetable = timetableOf({ at: [text] }, { zone, latitude: 52, longitude: 13 });
    const next = timetable.next(from);
    if (next === undefined) assert(!isBySun);
    else assert.deepEqual([next >= from, timetable.dueAt(next)], [true, [text]]);
  },
  refuses: isPlainError,
};
