import assert from "node:assert";
import { parsePingMatrix } from "../../../src/cli/simulate/ping-matrix.ts";
import { doJob, takeSlot } from "../../../src/connectors/logs/numeric/jobs.ts";
import { LineCutter } from "../../../src/connectors/logs/read/input/lines.ts";
import { LiveReader } from "../../../src/connectors/logs/read/live.ts";
import { readRecorded } from "../../../src/connectors/logs/read/recorded.ts";
import { RecordedLog } from "../../../src/connectors/logs/read/recorded-log.ts";
import { SILENT } from "../../../src/connectors/logs/read/reporter.ts";
import { settingsOf } from "../../../src/connectors/logs/read/settings.ts";
import { widened } from "../../../src/connectors/logs/write/widen-csv.ts";
import { byteMutator, inPieces, pick } from "../mutate.ts";

const SETTINGS = [
  ...[{}, {}, { unit: "ms" }, { time: "t", unit: "s" }, { time: "1", value: "2", unit: "ns", offset: -5 }],
  ...[{ value: "a" }, { zone: "+01:00" }, { time: "t", format: "DD/MM/YYYY" }],
  ...[{ rate: 25 }, { time: 1, rate: 0.5 }, { order: "file" }, { time: [1, 2] }, { unit: "spreadsheet" }],
  ...[{ header: 2 }, { header: [1, 2], skip: 1 }, { header: ["t", "a"] }, { header: false }],
];

function inMemory(pieces, settings) {
  return {
    name: "log",
    size: pieces.reduce((sum, { length }) => sum + length, 0),
    textSize: 0,
    async *blocks() {
      const cutter = new LineCutter("log", settings);
      for (const piece of pieces) yield { text: cutter.write(piece), share: 0.5 };
      yield { text: cutter.end(), share: 1 };
    },
  };
}

function logTarget(samples, words) {
  const mutate = byteMutator(samples, words);
  return {
    make: (random) => ({
      pieces: inPieces(mutate(random), random),
      settings: settingsOf({ ...pick(random, SETTINGS), live: random() < 0.25 }),
    }),
    async feed({ pieces, settings }) {
      if (settings.live) {
        const reader = new LiveReader("log", settings, SILENT);
        for (const piece of [...pieces, undefined]) await reader.take(piece);
        return;
      }
      const log = new RecordedLog([inMemory(pieces, settings)], settings, SILENT);
      let newest = -Infinity;
      for await (const { times, values } of readRecorded(log, SILENT)) {
        assert(times.length === values.length && !values.includes(undefined), "each row has a value");
        for (const time of times) {
          assert(Number.isSafeInteger(time) && time >= newest, `${time} is a whole time, in order`);
          newest = time;
        }
      }
    },
  };
}

const DATES = [
  "2025-03-30T02:30:00.123+01:00",
  "31/12/99",
  "12:00:60",
  "Z",
  " PM",
  "Feb",
  "1700000000",
  "E-2",
];

export const logTable = logTarget(
  [
    "t,a\n1.5,2\n2.5,x\n",
    't;a\r\n1,5;"x;\n""y"\r\n0,5;3,25\r\n',
    "# t a\n1305031102.17 1e3\n1305031103.2 -1\n",
    "Title\nt [ms]\ta\n1\t007\n2\t\n",
    "t,a\n2025-01-02T03:04:05Z,1\n2025-01-02 03:04:06.5,2\n",
    "date,time,a\n13/04/2025,1:02 PM,1\n",
    '"t","a"\n"1",1575033823462017210,NA\n',
    "sec,nsec,a\n1700000000,5,true\n",
    "Year,Month,Day,Hour,Minute,a\n2024,3,20,7,5,1\n2024,3,20,24,0,2\n",
    "Rate,200\nStart,2024-03-20 07:05\n,,Hand,\nFrame,Sub Frame,X,Y\n,,mm,mm\n1,0,2,3\n1,1,2,3\n",
    "1700000000.0\n4.0\n0.5\n0.25\n",
    "23:59:59.1 -> temp:21.5,hum:40\n00:00:00.1 -> temp:21.6,hum:41\n",
    "$GPGGA,120000.00,4807.0380,N,01131.0000,E,1,08,0.9,545.4,M,46.9,M,,*67\n$GPZDA,101559.00,20,03,2024,00,00*6A\n",
    Buffer.from("\ufefft,é\n1.5,2\n", "utf16le"),
  ],
  [...DATES, "sep=;\n", "|", '""'],
);

export const logJsonLines = logTarget(
  [
    '{"t":1.5,"a":[1,{"b":null}]}\n{"t":0.5,"a":"é\\n"}\n',
    '{"time":1305031102175304,"key":"k","value":1}\n',
    '{"t":"2025-01-02T03:04:05Z","a":12345678901234567890}\n',
    '{"header":{"stamp":{"sec":1700000000,"nanosec":5}}}\n',
    "[1.5,2]\n[2.5,3]\n",
  ],
  [...DATES, '"t":', '{"a":', "\\u", "\\ud800"],
);

const NUMBER_LINES = "1.5,2,-0.25\n1305031102.175304,1e3,12345678901234567\r\n-3,0.000001,2.5E-2\n";
const NUMBER_FORMS = [",.", ";,", "\t.", " ."].map(([delimiter, point]) => ({
  delimiter,
  point,
  mutate: byteMutator(
    [NUMBER_LINES.replace(/[,.]/g, (mark) => (mark === "," ? delimiter : point))],
    [delimiter, point, "e", "E+", "-", "0", "12345678", "\n"],
  ),
}));
let slot = null;

/** The WebAssembly that reads plain lines. Whatever it takes must be what JavaScript makes of the same text. */
export const logNumbers = {
  talliesItself: true,
  make(random) {
    const { delimiter, point, mutate } = pick(random, NUMBER_FORMS);
    const [columns, timeColumn] = pick(random, [
      [3, 0],
      [3, 0],
      [3, -1],
      [3, 2],
      [0, 0],
      [0, 2],
    ]);
    return {
      bytes: mutate(random),
      delimiter,
      point,
      columns,
      timeColumn,
      shift: pick(random, [-3, 0, 3, 6]),
    };
  },
  feed({ bytes, delimiter, point, columns, timeColumn, shift }, tally) {
    slot ??= takeSlot();
    slot.text.set(bytes);
    const form = {
      columns,
      timeColumn,
      delimiter: delimiter.charCodeAt(0),
      point: point.charCodeAt(0),
      shift,
    };
    const { rows, end } = doJob({ form, start: 0, end: bytes.length }, slot);
    const lines = bytes.toString("latin1", 0, end).split("\n");
    assert(end <= bytes.length && lines.pop() === "" && lines.length === rows, "it takes whole lines");
    for (const [row, line] of lines.entries()) {
      const cells = line
        .split(delimiter === " " ? / +/ : delimiter)
        .map((cell) => Number(cell.replace(point, ".").trim() || Number.NaN));
      if (columns > 0) assert.deepEqual([...slot.cells.subarray(3 * row, 3 * row + 3)], cells);
      if (timeColumn < 0) continue;
      const time = cells[timeColumn] * 10 ** shift;
      assert(
        Math.abs(slot.times[row] - time) <= 1 + Math.abs(time) * 1e-15,
        `${slot.times[row]} for ${line}`,
      );
    }
    tally(rows > 0);
  },
  refuses: () => false,
};

const mutateCell = byteMutator(["1.5", 'a,"b"\nc'], [",", '"', "\n"]);
const csvLine = (cells) =>
  `${cells.map((cell) => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",")}\n`;

/** A log that gains columns is read back, in chunks that end anywhere. */
export const csvWidening = {
  make(random) {
    const rows = [1, 1, 2].map((width) => Array.from({ length: width }, () => mutateCell.text(random)));
    const text = rows.map(csvLine).join("");
    const cut = Math.floor(random() * text.length);
    return { rows, chunks: [text.slice(0, cut), text.slice(cut)] };
  },
  async feed({ rows, chunks }) {
    let text = "";
    for await (const piece of widened(chunks, "a,b,c\n", 3)) text += piece;
    const padded = rows.slice(1).map((row) => [...row, "", ""].slice(0, 3));
    assert.equal(text, [["a", "b", "c"], ...padded].map(csvLine).join(""));
  },
  refuses: () => false,
};

export const pingMatrix = {
  make: byteMutator([",A,B\nA,1,20.5\nB,30,2\n", "1;2,5\n3;4", "# ms\n0 1\n1 0\n"]),
  feed: (bytes) => void parsePingMatrix(String(bytes), "pings.csv"),
};
