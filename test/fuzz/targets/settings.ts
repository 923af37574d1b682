import assert from "node:assert";
import { BUILT_INS } from "../../../src/connectors/built-ins.ts";
import { parseDateFormat } from "../../../src/connectors/logs/read/dates.ts";
import { patternFolder } from "../../../src/connectors/logs/read/input/patterns.ts";
import { accessTo, addressMistakes } from "../../../src/connectors/media/address.ts";
import { disjointCover, filterMistake, overlaps } from "../../../src/connectors/mqtt/topics.ts";
import { checkAllow, senderFilter } from "../../../src/connectors/sockets/addresses.ts";
import { refusalOf } from "../../../src/connectors/web/guard.ts";
import { originOf } from "../../../src/connectors/web/origins.ts";
import { MistakeError } from "../../../src/core/errors.ts";
import { hidePasswords } from "../../../src/core/redact.ts";
import { parseDuration } from "../../../src/core/time.ts";
import { pathReader } from "../../../src/core/value-path.ts";
import { parseColor } from "../../../src/operators/media/color.ts";
import { Grants } from "../../../src/platform/mesh/grants.ts";
import { splitAddress } from "../../../src/platform/mesh/network/address.ts";
import { packageNameIn } from "../../../src/platform/packages.ts";
import { parseFault } from "../../../src/simulator/faults.ts";
import { assignTags } from "../../../src/simulator/rehearsal/tags.ts";
import { findAmong } from "../../../src/workflow/check.ts";
import { applyOverrides } from "../../../src/workflow/overrides.ts";
import { Mistakes, Place } from "../../../src/workflow/place.ts";
import { readAmount } from "../../../src/workflow/read.ts";
import { expandVariables } from "../../../src/workflow/variables.ts";
import { byteMutator } from "../mutate.ts";

const PARSED = {
  definition: { nodes: { a: { use: "scale", behaviors: { b: { with: { round: true } } } }, m: {} } },
  locate() {},
  mistakes: [],
};
const GRANTS = new Grants(["net:localhost:*", "device:x"], { secret: [], readOnly: [] });
const isWholeIn = (least, most) => (number) => Number.isInteger(number) && number >= least && number <= most;

/** Each has its samples, and a function that says whether it took a text. None of them opens anything. */
const PARSERS = {
  duration: [
    ["250us", "1.5s", "10min", "-2e3", "5 µs"],
    (text) => {
      const span = parseDuration(text);
      assert(span === undefined || Number.isSafeInteger(span));
      return span !== undefined;
    },
  ],
  amount: [
    ["64KB/s", "1.5 MiB/s", "100mbps"],
    (text) => readAmount(text, new Place(new Mistakes()), "bytesPerSecond") >= 0,
  ],
  variable: [
    ["${X}", "a${X}$${X}"],
    (text) => expandVariables(text, new Place(new Mistakes()), { X: "7" }) !== undefined,
  ],
  set: [
    ["a.clamp=yes", "a.round=0", "a.path=x.y", "m.window=4ms", "a.to=2", "m.x=[1]"],
    (text) => applyOverrides(PARSED, [text], (use) => findAmong(BUILT_INS, use)).mistakes.length === 0,
  ],
  hostAndPort: [
    ["127.0.0.1:7400", "[::1]:80", "stage.test:1"],
    (text) => assert(isWholeIn(0, 65_535)(splitAddress(text).port)) ?? true,
  ],
  grant: [
    ["net:localhost:9000", "net:[::1]:*", "device:x", "env:A_1", "net:a.test:1", "device:hw:1,0", "read:a"],
    (text) => {
      GRANTS.refusalOf(text);
      return Boolean(new Grants([text], { secret: [], readOnly: [] }));
    },
  ],
  fault: [
    ["crash:2@5s", "partition:1,a@5s+3s", "loss:5%", "delay:50ms@5s+3s", "cut:1,2", "join"],
    (text) => assert(parseFault(text, ["a"], 3).start >= 0) ?? true,
  ],
  tag: [["gpu=1,2", "gpu=0"], (text) => Boolean(assignTags({ nodes: [{ where: "gpu" }] }, 3, [text]))],
  mediaAddress: [
    ["rtsp://u:p@camera.test:554/a?pwd=b", "file:///a%20b.mp4", "v4l2://0", "a.mp4", "udp://[::1]:5"],
    (text) => addressMistakes(text, "in").length === 0 && accessTo(text, "read").length === 1,
  ],
  password: [["mqtt://u:p@/x@a.test:1/?token=t&b see b://c:80/@"], (text) => hidePasswords(text) !== text],
  topicFilter: [
    ["a/+/c", "+/b/#", "$SYS/#"],
    (text) => {
      if (filterMistake(text)) return false;
      const [first, second] = disjointCover([text, "a/b/+"]);
      assert(second === undefined || !overlaps(first, second));
      return true;
    },
  ],
  hostHeader: [
    ["localhost:80", "127.0.0.1", "[::1]:8"],
    (host) => refusalOf({ host, origin: `http://${host}` }, "127.0.0.1", []) === undefined,
  ],
  color: [["#ff0000", "0f8"], (text) => parseColor(text)?.every(isWholeIn(0, 255)) ?? false],
  valuePath: [["a[0].b", "a.0"], (text) => pathReader(text)({ a: [{ b: 1 }] }) !== undefined],
  dateFormat: [["DD/MM/YYYY", "MM/DD/YY HH:mm:ss"], (text) => Boolean(parseDateFormat(text))],
};
const WORDS = ["ms", "://", "@", "=", "${", "::", "/+", "YY", "1,"];

/** An input holds a text of its own for each of some small parsers. It counts as accepted once each has taken one. */
function targetFor(parsers) {
  const entries = Object.entries(parsers).map(([name, [samples, takes]]) => ({
    name,
    takes,
    mutate: byteMutator(samples, WORDS),
  }));
  const takenBy = new Set();
  return {
    make: (random) => entries.map(({ mutate }) => mutate.text(random)),
    feed(texts, tally) {
      for (const [index, { name, takes }] of entries.entries()) {
        try {
          if (takes(texts[index])) takenBy.add(name);
        } catch (error) {
          if (!(error instanceof MistakeError))
            throw new Error(`The parser of ${name} threw.`, { cause: error });
        }
      }
      const isRoundOver = takenBy.size === entries.length;
      if (isRoundOver) takenBy.clear();
      tally(isRoundOver);
    },
    refuses: () => false,
    talliesItself: true,
  };
}

export const settings = targetFor(PARSERS);

export const addresses = targetFor({
  origin: [
    ["http://localhost:5173/a", "file:///a.html", "null"],
    (text) => {
      const origin = originOf(text);
      assert(origin === undefined || originOf(origin) === origin);
      return origin !== undefined;
    },
  ],
  allowedSender: [
    ["10.0.0.0/24", "10.0.0.7", "::1/128"],
    (text) =>
      checkAllow({ allow: [text] }).length === 0 && typeof senderFilter([text])("10.0.0.7") === "boolean",
  ],
  filePattern: [["logs/2025-*/*.csv", "a/**/b?.jsonl"], (text) => patternFolder(text) !== undefined],
  packageName: [["@me/kit/flows/near.yaml", "kit"], (text) => packageNameIn(text) !== undefined],
});
