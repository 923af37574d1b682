import { randomInteger } from "../../src/core/random.ts";
import { isRecord, setMember } from "../../src/core/value-path.ts";

export function pick(random, items) {
  return items[Math.floor(random() * items.length)];
}

/** Bytes are edited as text with one character for each, which is quick to cut and join. */
const asByteText = (content) => Buffer.from(content).toString("latin1");

const EDGES = [
  ..."0 -1 -0 007 1e999 1e-999 0.1 4294967296 9007199254740993 99999999999999999999999 NaN null true".split(
    " ",
  ),
  ...[
    "__proto__",
    "constructor",
    "toString",
    "length",
    "é",
    "😀",
    "\ufeff",
    "\u2028",
    "\uffff",
    "\r",
    "\r\n",
  ],
  ..."\n\t \"'\\,;:.-+*/#%&$[]{}()\0",
].map(asByteText);
const BINARY_EDGES = ["\0\0\0\0", "\xff\xff\xff\xff", "\x7f\xff\xff\xff", "\x80\0\0\0", "\xff\xfe", "\xff"];

/** Gives a function from a source of randomness to one of the samples after a few edits, as bytes or `.text`. */
export function byteMutator(samples, words = []) {
  const texts = samples.map(asByteText);
  const tokens = [...EDGES, ...BINARY_EDGES, ...words.map(asByteText), ...words.map(asByteText)];
  const edit = (text, random) => {
    const start = randomInteger(random, 0, text.length);
    const end = start + Math.floor(random() ** 3 * 24) + 1;
    const [before, span, after] = [text.slice(0, start), text.slice(start, end), text.slice(end)];
    const token = pick(random, tokens);
    switch (randomInteger(random, 0, 9)) {
      case 0:
        return before + String.fromCharCode(randomInteger(random, 0, 255)) + text.slice(start + 1);
      case 1:
        return (
          before + String.fromCharCode(text.charCodeAt(start) ^ (1 << (end % 8))) + text.slice(start + 1)
        );
      case 2:
        return before + (random() < 0.2 ? "" : after);
      case 3:
        return before + token + span + after;
      case 4:
        return before + token + text.slice(start + token.length);
      case 5: {
        const other = pick(random, texts);
        const from = randomInteger(random, 0, other.length);
        return before + other.slice(from, from + randomInteger(random, 1, 40)) + after;
      }
      case 6:
        // Now and then long enough to show deep recursion, or work that grows with the square.
        return before + (random() < 0.5 ? span : token).repeat(random() < 0.002 ? 5_000 : 3) + after;
      default:
        return before.replace(/\w{1,24}$/, "") + token + text.slice(start).replace(/^\w+/, "");
    }
  };
  const mutate = (random) => {
    let text = pick(random, texts);
    do text = edit(text, random);
    while (random() < 0.5);
    return text;
  };
  const asBytes = (random) => Buffer.from(mutate(random), "latin1");
  const text = (random) => {
    const edited = mutate(random);
    return /[\x80-\xff]/.test(edited) ? Buffer.from(edited, "latin1").toString() : edited;
  };
  return Object.assign(asBytes, { text });
}

/** Keeps every length and offset true, so that the damage is not found at the door. */
export function overwritten(sample, random) {
  const bytes = Buffer.from(sample);
  do {
    const at = randomInteger(random, 0, bytes.length - 1);
    bytes[at] = pick(random, [0, 1, 0x7f, 0xff, bytes[at] + 1, bytes[at] - 1, randomInteger(random, 0, 255)]);
  } while (random() < 0.7);
  return bytes;
}

const ODD_VALUES = [
  ...[
    null,
    undefined,
    true,
    false,
    0,
    1,
    -1,
    2,
    7,
    0.5,
    1e9,
    2 ** 53,
    -1e300,
    Number.NaN,
    Infinity,
    -Infinity,
  ],
  ...["", " ", "out", "a.b", "__proto__", "constructor", "1h", "-1ms", "1e99h", `$\{X}`, "x".repeat(2_000)],
  ...[[], [[]], [null], [1, 2], {}, { toString: 1 }, JSON.parse('{"__proto__":{}}'), { length: 1e9 }],
  ...[1n, new Float64Array(7), new Uint8Array(3), new Map(), new Date(Number.NaN)],
];

function isBranch(value) {
  return Array.isArray(value) || (isRecord(value) && Object.getPrototypeOf(value) === Object.prototype);
}

function anyPart(value, random) {
  if (!isBranch(value) || random() < 0.3) return value;
  return anyPart(pick(random, Object.values(value)), random);
}

/** A copy of plain data with one member, at any depth, replaced, removed, renamed or added. */
export function mutateValue(value, random, words = [], root = value, stopShare = 0.02) {
  if (value instanceof Float64Array && value.length > 0 && random() < 0.8) {
    const odd = pick(random, ODD_VALUES);
    return value.with(Math.floor(random() * value.length), typeof odd === "number" ? odd : 3);
  }
  const names = isBranch(value) ? Object.keys(value) : [];
  if (names.length === 0 || random() < stopShare) {
    if (typeof value === "number" && random() < 0.4) return value + randomInteger(random, -3, 3);
    if (random() < 0.25) return anyPart(root, random);
    return pick(random, words.length > 0 && random() < 0.4 ? words : ODD_VALUES);
  }
  const name = pick(random, names);
  const member = mutateValue(value[name], random, words, root, 0.15);
  const choice = random();
  if (Array.isArray(value)) {
    if (choice < 0.1) return value.toSpliced(Number(name), 1);
    return choice < 0.2 ? [...value, member] : value.with(Number(name), member);
  }
  const copy = { ...value };
  if (choice < 0.08) delete copy[name];
  if (choice > 0.04) setMember(copy, choice < 0.2 ? pick(random, [...words, "__proto__", ""]) : name, member);
  return copy;
}

/** The same, as JSON. */
export function mutateJson(value, random, words = []) {
  const plain = (_, member) => (typeof member === "bigint" ? Number(member) : member);
  return JSON.stringify(mutateValue(value, random, words), plain) ?? "";
}

/** The bytes in pieces, as a stream might bring them. */
export function inPieces(bytes, random) {
  const cut = randomInteger(random, 0, bytes.length);
  const second = randomInteger(random, cut, bytes.length);
  return [bytes.subarray(0, cut), bytes.subarray(cut, second), bytes.subarray(second)];
}
