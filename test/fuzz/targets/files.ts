import assert from "node:assert";
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { Opcode } from "@mcap/core";
import { decode, encode } from "cbor-x";
import { parseMachines } from "../../../src/cli/plan/machines-file.ts";
import { playBack } from "../../../src/connectors/recording/playback.ts";
import { scanRecording } from "../../../src/connectors/recording/scan.ts";
import { RecordingWriter } from "../../../src/connectors/recording/writer.ts";
import { decodeText } from "../../../src/connectors/text.ts";
import { parseMeshKey } from "../../../src/platform/mesh/key-file.ts";
import { encodeMessage } from "../../../src/platform/mesh/network/codec.ts";
import { decodeMemory } from "../../../src/platform/mesh/peer-memory.ts";
import { parseSettings } from "../../../src/platform/mesh/settings-file.ts";
import { parseProfiles } from "../../../src/platform/profile/profile-file.ts";
import {
  decodeHeld,
  decodeJournal,
  decodeKeys,
  decodeParts,
  decodeStateFile,
  encodeKeys,
} from "../../../src/platform/state/state-file.ts";
import { byteMutator, mutateJson, mutateValue } from "../mutate.ts";
import { ODD_DATA, PACKED_TYPES } from "./devices.ts";
import { ENTRY } from "./member.ts";
import { saved } from "./saved.ts";

const KEYS = encodeKeys([
  { state: { last: ODD_DATA }, timer: 9, header: { key: "k", time: 5, id: 7, source: "a" } },
]);
const fileOf = (body) =>
  Buffer.concat([Buffer.from(`tutti-state 2 ${createHash("sha256").update(body).digest("hex")}\n`), body]);
const encodeStateFile = (parts) => fileOf(encode(parts));
const NODE = { name: "a", fingerprint: "f", keys: KEYS, removed: ["gone"], savedAt: 1 };
const mutateStateFile = byteMutator([encodeStateFile([NODE])]);
const mutateStateBody = byteMutator([encode([NODE])]);
const mutateKeys = byteMutator([KEYS]);

export const state = {
  make(random) {
    const choice = random();
    if (choice < 0.1) return mutateStateFile(random);
    if (choice < 0.3) return encodeStateFile(mutateValue([NODE], random));
    if (choice < 0.5) return encodeStateFile([{ ...NODE, keys: encode(mutateValue(decode(KEYS), random)) }]);
    if (choice < 0.8) return encodeStateFile([{ ...NODE, keys: mutateKeys(random) }]);
    return fileOf(mutateStateBody(random));
  },
  feed(bytes) {
    for (const { keys, held } of decodeStateFile(bytes, "flow.state")) {
      if (held) decodeHeld(held);
      for (const { timer = 0, header } of decodeKeys(keys, 0))
        assert(Number.isFinite(timer) && Number.isFinite(header.time));
    }
  },
};

const CHECKSUM = "0".repeat(64);

/** With a true length and digest, so that the damage reaches what lies behind them. */
function journalRecord(body) {
  const record = Buffer.concat([
    Buffer.alloc(4),
    createHash("sha256").update(CHECKSUM).update(body).digest(),
    body,
  ]);
  record.writeUInt32BE(body.length);
  return record;
}

const PARTS = [{ ...NODE, removed: ["k"], startsAfresh: true }];
const WHOLE_RECORD = journalRecord(encode([NODE]));
const mutateRecord = byteMutator([WHOLE_RECORD]);

export const stateJournal = {
  talliesItself: true,
  make(random) {
    const choice = random();
    if (choice < 0.3) return mutateRecord(random);
    return journalRecord(choice < 0.6 ? mutateStateBody(random) : encode(mutateValue(PARTS, random)));
  },
  feed(record, tally) {
    const parts = decodeJournal(Buffer.concat([WHOLE_RECORD, record]), CHECKSUM);
    assert.equal(parts[0].name, NODE.name, "damage costs no earlier record");
    for (const { timer = 0, header } of decodeParts(parts, 0))
      assert(Number.isFinite(timer) && Number.isFinite(header.time));
    tally(parts.length > 1);
  },
  refuses: () => false,
};

function sampleRecording(hasEnded) {
  const parts = [];
  const writer = new RecordingWriter((bytes) => parts.push(Buffer.from(bytes)));
  writer.describe({ workflow: "w", sensors: ["a", "b"], plan: { a: "fine" }, end: 9 });
  for (const [index, value] of ODD_DATA.entries()) writer.add(index ? "a" : "b", "out", 5 - index, value);
  writer.flush();
  if (hasEnded) writer.end();
  return Buffer.concat(parts);
}

/** Puts each chunk's checksum right, so that the damage reaches what lies behind it. */
function mendChecksums(bytes) {
  for (let start = 8, end = 0; start + 49 <= bytes.length; start = end) {
    end = start + 9 + Number(bytes.readBigUInt64LE(start + 1));
    if (bytes[start] === Opcode.CHUNK)
      bytes.writeUInt32LE(crc32(bytes.subarray(start + 49, end)), start + 33);
  }
  return bytes;
}

const mutateRecording = byteMutator([true, false].map(sampleRecording), PACKED_TYPES);

export const recording = {
  make: (random) => (random() < 0.9 ? mendChecksums(mutateRecording(random)) : mutateRecording(random)),
  feed(bytes) {
    const found = scanRecording(saved(bytes));
    const { sensors, end } = found.manifest;
    assert(
      Number.isSafeInteger(end ?? 0) && sensors.every((name) => typeof name === "string"),
      JSON.stringify(found.manifest),
    );
    for (const sensor of sensors) Array.from(playBack(found, sensor, ["out"]));
  },
};

const LINE = { gain: 1, fixed: 0 };
const BEHAVIOR = { name: "fine", samples: 9, agreement: 1, size: LINE, typical: { ms: 2 }, error: {} };
const PROFILED = { name: "a", fingerprint: "f", worksApart: false, behaviors: [BEHAVIOR] };
const PROFILES = { version: 1, profiles: [{ machine: "m", measuredAt: "2025", nodes: [PROFILED] }] };

const mutateProfiles = byteMutator([JSON.stringify(PROFILES)]);

export const profile = {
  make: (random) => (random() < 0.5 ? mutateProfiles.text(random) : mutateJson(PROFILES, random)),
  feed: (text) => void parseProfiles(text, "flow.profile.json"),
};

const KEY = `tutti-mesh-key 1 ${"0123456789abcdef".repeat(4)}\n`;

export const meshKey = {
  make: byteMutator([KEY, Buffer.from(`\ufeff${KEY}`, "utf16le")]),
  feed: (bytes) => assert.equal(parseMeshKey(decodeText(bytes), "key").length, 32),
};

const MEMORY = { version: 1, members: ["127.0.0.1:1"], entries: [ENTRY] };
const mutateMemory = byteMutator([encodeMessage(MEMORY)]);

export const peerMemory = {
  make: (random) =>
    random() < 0.5 ? mutateMemory(random) : Buffer.from(encodeMessage(mutateValue(MEMORY, random))),
  feed: (bytes) => void decodeMemory(bytes, "mesh.cbor"),
};

const mutateSettings = byteMutator(
  [
    "version: 1\nname: booth\nkey: show.key\nlisten: 0.0.0.0:7400\njoin: [a.test:1]\nmdns: false\n",
    "version: 1\ntags: big\noperators: [ops]\nallow:\n  - code\n  - exec:./a\nbandwidth: 1MB/s\nmetrics: 9100\n",
  ],
  ["read:", "null", "{}", "&a ", "*a", "state: "],
);

export const peerSettings = {
  make: (random) => mutateSettings.text(random),
  feed(text) {
    const { join = [], tags = [], operators = [], allow = [] } = parseSettings(text, "peer.yaml");
    assert([...join, ...tags, ...operators, ...allow].every((item) => typeof item === "string"));
  },
};

const mutateMachines = byteMutator(
  [
    "version: 1\nmachines:\n  a: { speed: 0.5, cores: 4, memory: 8GB, tags: [gpu] }\n  b:\n",
    "machines: { a: {}, b: {} }\nnetwork: { delay: 1ms }\nlinks:\n  - { between: [a, b], bandwidth: 1MB/s }\n",
  ],
  ["null", "{}", "&a ", "*a", "0", "between: "],
);

export const machines = {
  make: (random) => mutateMachines.text(random),
  feed(text) {
    const site = parseMachines(text, "machines.yaml");
    assert(site.machines.every(({ speed, cores }) => speed > 0 && cores >= 1));
    assert(site.links.flat().every(({ ms, msPerByte }) => ms >= 0 && msPerByte >= 0));
  },
};
