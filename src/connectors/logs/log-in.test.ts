import { deflateSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { read, readPaths, utc } from "../../../test/support/logs.ts";
import { lacksSharedData, sharedData } from "../../../test/support/needs.ts";
import { MistakeError } from "../../core/errors.ts";
import { logIn } from "./log-in.ts";

const timesOf = async (cells, params, name = "time") =>
  (await read(`${name};v\n${cells.map((cell) => `${cell};1\n`).join("")}`, params)).times;

const CLEAN = "time,°C,room\n1.5,20.25,café\n2.5,-3,hall\n3.5,21.5,hall\n";
const ROWS = [
  { time: 1.5, "°C": 20.25, room: "café" },
  { time: 2.5, "°C": -3, room: "hall" },
  { time: 3.5, "°C": 21.5, room: "hall" },
];

describe("however a table was saved", () => {
  it.each(
    Object.entries({
      clean: CLEAN,
      "semicolons and decimal commas": CLEAN.replaceAll(",", ";").replaceAll(".", ","),
      "tabs and decimal commas": CLEAN.replaceAll(",", "\t").replaceAll(".", ","),
      "quoted decimal commas": CLEAN.replace(/(\d+)\.(\d+)/g, '"$1,$2"'),
      tabs: CLEAN.replaceAll(",", "\t"),
      bars: CLEAN.replaceAll(",", "|"),
      spaces: CLEAN.replaceAll(",", " "),
      "aligned spaces": CLEAN.replaceAll(",", "   ").replace(/^(?=.)/gm, "  "),
      "spaces after commas": CLEAN.replaceAll(",", ", "),
      "every cell quoted": CLEAN.replace(/[^,\n]+/g, '"$&"'),
      "quotes after spaces": CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(",", ", "),
      "a byte order mark": `\ufeff${CLEAN}`,
      CRLF: CLEAN.replaceAll("\n", "\r\n"),
      CR: CLEAN.replaceAll("\n", "\r"),
      "no last line end": CLEAN.trimEnd(),
      "UTF-16": Buffer.from(`\ufeff${CLEAN}`, "utf16le"),
      "Windows-1252": Buffer.from(CLEAN, "latin1"),
      "blank rows": `\n${CLEAN.replaceAll("\n", "\n\n,,\n")}`,
      "a delimiter ending each line": CLEAN.replaceAll("\n", ",\n"),
      "a delimiter ending each row": CLEAN.replace(/(é|l)\n/g, "$1,\n"),
      "a delimiter ending the header": CLEAN.replace("\n", ",\n"),
      "Excel's sep line": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
      "# lines, the last the header": `# a b c\n# made: today\n# ${CLEAN.replaceAll(",", " ")}`,
      "% lines, the last the header": `% logger 2\n%${CLEAN}`,
      "a title": `Kitchen log, day 2\n\n${CLEAN}`,
      "a padded title and settings": `Kitchen log,,\nrate,100,Hz\n${CLEAN}`,
      "annotation rows": `#group,false,false\n#datatype,double,string\n${CLEAN}`,
      "comments among the rows": CLEAN.replace("2.5", "# 2.0,1,x\n2.5"),
      "a repeated header": CLEAN.replace("2.5", "time,°C,room\n2.5"),
      "JSON Lines": ROWS.map((row) => `${JSON.stringify(row)}\r\n`).join(""),
    }),
  )("reads with %s", async (_, content) => {
    expect(await read(content)).toEqual({
      times: [1.5e6, 2.5e6, 3.5e6],
      values: ROWS,
      notes: [],
      warnings: [],
      drops: [],
    });
  });

  it("keeps the names right beside R's row names", async () => {
    const { values } = await read('"time","x"\n"1",0.5,7\n"2",1.5,8\n');
    expect(values).toEqual([
      { c1: 1, time: 0.5, x: 7 },
      { c1: 2, time: 1.5, x: 8 },
    ]);
  });

  it.each([
    ["0.5 7\n", { c1: 0.5, c2: 7 }],
    ["# recorded in the hall\n0.5,7\n", { c1: 0.5, c2: 7 }],
    ["time,x,x,,__proto__\n0.5,1,2,3,4\n", JSON.parse('{"time":0.5,"x":1,"x_2":2,"c4":3,"__proto__":4}')],
    ["time,1,2\n0.5,7,8\n", { time: 0.5, 1: 7, 2: 8 }],
    ["Time (s) x (m)\n1 7\n", { "Time (s)": 1, "x (m)": 7 }],
    ["time x\n2025-01-02 03:04:05 7\n", { time: "2025-01-02 03:04:05", x: 7 }],
    ["color,time\n#ff0000,0.5\n", { color: "#ff0000", time: 0.5 }],
    ['time,say\n0.5,"a, ""b""\n\n# c"\n', { time: 0.5, say: 'a, "b"\n\n# c' }],
    ['time,size\n0.5,5" disk\n', { time: 0.5, size: '5" disk' }],
  ])("names the cells of %j", async (content, row) => {
    const { values, drops } = await read(content);
    expect([values, drops]).toEqual([[row], []]);
  });
});

describe("cells", () => {
  it("keeps every digit of long integers and leading zeros", async () => {
    const { times, values } = await read("time,id,n\n1575033823462017210,007,9007199254740991\n");
    expect(times).toEqual([1575033823462017]);
    expect(values).toEqual([{ time: "1575033823462017210", id: "007", n: 9007199254740991 }]);
  });

  it("gives null for a missing number, and leaves words alone", async () => {
    const { values } = await read("time,v,w\n0.1,unavailable,none\n0.2,,on\n0.3,0,\n0.4,on,unknown\n");
    expect(values.map(({ v }) => v)).toEqual([null, null, 0, "on"]);
    expect(values.map(({ w }) => w)).toEqual(["none", "on", "", "unknown"]);
  });

  it.each([
    ["time_ms;v\n999;0,5\n1.200;1.234,5\n", 1234.5],
    ['time_ms,v\n999,0.5\n"1,200","1,234"\n', 1234],
    ["time_ms;v\n999;0,5\n1\u00a0200;#DIV/0!\n", null],
  ])("tells thousands from decimals by the rest of %j", async (content, v) => {
    const { times, values } = await read(content);
    expect([times[1], values[1]]).toEqual([1.2e6, { time_ms: 1200, v }]);
  });

  it.each([
    ["time\tv\n1700000000\t1,234\n", "1,234 are read as 1.234"],
    ["time,v\n0.5,1\n1.5,(2)\n2.5,(3)\n", 'text among its numbers, such as "(2)"'],
  ])("says how it read what is doubtful in %j", async (content, note) => {
    const { notes, warnings } = await read(content);
    expect([...notes, ...warnings]).toEqual([expect.stringContaining(note)]);
  });

  it("takes one column or path as the value", async () => {
    expect((await read(CLEAN, { value: "°C" })).values).toEqual([20.25, -3, 21.5]);
    expect((await read(CLEAN, { value: 3 })).values).toEqual(["café", "hall", "hall"]);
    const { values, drops } = await read('{"t":0.5,"a":{"b":[4,5]}}\n{"t":1}\n', { value: "a.b[1]" });
    expect([values, drops]).toEqual([[5], [expect.stringMatching(/log:2: .*no "a.b\[1\]"/)]]);
  });
});

describe("times", () => {
  it.each([
    [
      ["-7.579043000E-2", "-0.0000001", "0", "3.835E-2", "1.0000019", "4.1e1"],
      [-75791, -1, 0, 38350, 1000001, 41e6],
    ],
    [
      ["1305031102.175304", "1305031102.1753049999"],
      [1305031102175304, 1305031102175304],
    ],
    [["1700000000"], [17e14]],
    [["1700000000123"], [1700000000123000]],
    [["1700000000123456"], [1700000000123456]],
    [["1700000000123456999"], [1700000000123456]],
    [["2025-01-02T03:04:05.123+01:00"], [utc("2025-01-02T02:04:05.123")]],
    [["2025-01-02T03:04:05.123456789Z"], [utc("2025-01-02T03:04:05.123") + 456]],
    [["2025-01-02 03:04:05,5-0330"], [utc("2025-01-02T06:34:05.500")]],
    [["1969-12-31T23:59:59.9999999Z"], [-1]],
    [
      ["Jan 2, 2025 12:04 AM", "2 January 2025 1:00:00 pm"],
      [utc("2025-01-02T00:04"), utc("2025-01-02T13:00")],
    ],
    [
      ["03/04/2025", "13/04/2025"],
      [utc("2025-04-03T00:00"), utc("2025-04-13T00:00")],
    ],
    [
      ["03/04/2025", "03/14/2025"],
      [utc("2025-03-04T00:00"), utc("2025-03-14T00:00")],
    ],
    [["00:01:02.5"], [62.5e6]],
  ])("reads %j exactly", async (cells, times) => expect(await timesOf(cells)).toEqual(times));

  it.each([
    ["Time (s)", 5e6],
    ["time_ms", 5e3],
    ["timeMillis", 5e3],
    ["t [µs]", 5],
    ["timestamp [ns]", 0],
    ["millis", 5e3],
  ])("takes the unit from %s", async (name, time) => expect(await timesOf([5], {}, name)).toEqual([time]));

  it("lets `unit` and `offset` have the last word", async () => {
    expect(await timesOf([5], { unit: "ms", offset: -6000 }, "Time (s)")).toEqual([-1000]);
  });

  it.each(["DD/MM/YYYY", "dd/MM/yyyy HH:mm", "%d/%m/%Y %H:%M", "dmy"])(
    "follows the format %s",
    async (format) => {
      expect(await timesOf(["03/04/2025 10:30"], { format })).toEqual([utc("2025-04-03T10:30")]);
    },
  );

  it("reads unusual dates by their format", async () => {
    expect(await timesOf(["250403103000.25"], { format: "YYMMDDHHmmss.SSS" })).toEqual([
      utc("2025-04-03T10:30:00.250"),
    ]);
  });

  it("settles the order of day and month, and the unit, from rows far down", async () => {
    expect((await timesOf([...Array(9000).fill("03/04/2025"), "13/04/2025"]))[0]).toBe(
      utc("2025-04-03T00:00"),
    );
    expect((await timesOf([...Array(9000).fill("1000000"), "1000000.5"]))[0]).toBe(1e12);
  });

  it("says once that times with no zone are UTC", async () => {
    const { notes } = await read("date,v\n2025-01-02 03:04,1\n2025-01-02 03:05,1\n");
    expect(notes).toEqual([expect.stringContaining("UTC")]);
  });

  it("follows a zone through its summer time", async () => {
    const cells = ["2025-03-30 01:59:59", "2025-03-30 03:00:00", "2025-03-30 04:00:00Z"];
    const expected = ["2025-03-30T00:59:59", "2025-03-30T01:00:00", "2025-03-30T04:00:00"];
    expect(await timesOf(cells, { zone: "Europe/Paris" })).toEqual(expected.map(utc));
    expect(await timesOf(["2025-01-01 05:30"], { zone: "+05:30" })).toEqual([utc("2025-01-01T00:00")]);
  });

  it.each([
    ["v,when\n1,2025-01-02T00:00:00Z\n", {}, utc("2025-01-02T00:00")],
    ["response_time,at\n0.5,1700000000\n", {}, 17e14],
    ["date,timestamp\n2025-01-02,1700000000\n", {}, 17e14],
    ["expires,time\n2025-01-02 03:04,0.5\n", {}, 0.5e6],
    ["T,time\n21.5,0.5\n", {}, 0.5e6],
    ["Date,Time,v\n2025-01-02,03:04:05,1\n", {}, utc("2025-01-02T03:04:05")],
    ["stamp.sec,stamp.nanosec\n1700000000,5000\n", {}, 17e14 + 5],
    ["time,b\n0.5,1.5\n", { time: "b" }, 1.5e6],
    ["0.5,1.5\n", { time: 2 }, 1.5e6],
    ['{"header":{"stamp":1305031102.1753049999}}\n', {}, 1305031102175304],
    ['{"a":[1,0.25]}\n', { time: "a.1" }, 0.25e6],
    ["[0.5,7]\n", {}, 0.5e6],
  ])("finds the time in %j", async (content, params, time) => {
    expect((await read(content, params)).times).toEqual([time]);
  });

  it("keeps the digits of a long integer in JSON", async () => {
    const { times, values } = await read('{"ts":1575033823462017999,"s":"x 12345678901234567890"}\n');
    expect(times).toEqual([1575033823462017]);
    expect(values).toEqual([{ ts: "1575033823462017999", s: "x 12345678901234567890" }]);
  });
});

describe("rows that cannot be read", () => {
  it.each([
    ["too few fields", "0.2,1", /log:3: .*2 fields, not 3/],
    ["too many fields", "0.2,1,2,3", /log:3: .*4 fields, not 3/],
    ["no time", ",1,2", /log:3: "" in column "time"/],
    ["a word for a time", "soon,1,2", /log:3: "soon"/],
    ["a time out of range", "1e300,1,2", /log:3: "1e300"/],
    ["a stray quote", '0.2,"1,2', /log:3: A quote/],
    ["a quote within quotes", '0.2,"a"b",2', /log:3: A quote/],
    ["a very long line", "9".repeat(9 * 2 ** 20), /log:3: .*longer than 8 MiB/],
  ])("reports %s and keeps the others", async (_, row, message) => {
    const { times, drops } = await read(`time,a,b\n0.1,1,2\n${row}\n0.3,1,2\n0.4,"1",2\n`);
    expect([times, drops]).toEqual([[1e5, 3e5, 4e5], [expect.stringMatching(message)]]);
  });

  it.each(["0.1,1", "0.1,1,2,3", "oh,no,error"])("reports the first row when it is %s", async (row) => {
    const { values, drops } = await read(`time,a,b\n${row}\n0.2,1,2\n`);
    expect([values, drops]).toEqual([[{ time: 0.2, a: 1, b: 2 }], [expect.stringContaining("log:2:")]]);
  });

  it("reports a date that does not exist", async () => {
    const { times, drops } = await read("time,v\n2025-02-28,1\n2025-02-30,1\n2025-03-01 25:00,1\n");
    expect([times.length, drops.length]).toEqual([1, 2]);
  });

  it("reports broken and bottomless JSON", async () => {
    const deep = `{"t":2,"v":${"[".repeat(5000)}${"]".repeat(5000)}}`;
    const { values, drops } = await read(`{"t":0.5,\n{"t":1.5,"v":NaN}\n${deep}\n{"v":1}\n`);
    expect(values).toEqual([{ t: 1.5, v: null }]);
    expect(drops).toEqual(
      [/log:1: .*not JSON/, /log:3: .*nests/, /log:4: .*no time/].map((text) => expect.stringMatching(text)),
    );
  });
});

describe("mistakes", () => {
  it.each([
    ["time,v\n03/04/2025,1\n", {}, /log:2:1: .*day or the month.*\n.*`format`/],
    ["time,v\n03/04/25,1\n", {}, /log:2:1: .*\n.*`format`/],
    ["time,v\n5,1\n", {}, /log:2:1: .*unit.*\n.*`unit`/],
    ["Time (min),v\n0.5,1\n", {}, /minutes/],
    ["time,v\n1700000000000000000,1\n", { unit: "s" }, /cannot be read as a time in s/],
    ["a,b\nx,1\n", {}, /log:1:1: No column looks like a time.*\n.*live: true/],
    [CLEAN, { time: "tiem" }, /no column "tiem".*\n.*Did you mean "time"/],
    [CLEAN, { value: "rom" }, /no column "rom".*\n.*Did you mean "room"/],
    ['[\n{"time":0.5}\n]\n', {}, /one JSON document/],
    ['[{"time":0.5},{"time":1.5}]', {}, /one JSON document/],
    [deflateSync(CLEAN), {}, /not a text file/],
    [CLEAN, { path: ["/no/such.csv"] }, /such.csv: There is no such file/],
    [CLEAN, { path: ["/"] }, /folder/],
    [CLEAN, { path: ["/dev/zero"] }, /line has no end/],
  ])("explains case %#", async (content, params, message) => {
    const error = await read(content, params).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MistakeError);
    expect(error.message).toMatch(message);
  });

  it("finds wrong parameters before the run", () => {
    const mistakes = logIn.check({ path: ["a"], time: 0, value: {}, zone: "Mars/Olympus", format: "csv" });
    expect(mistakes.map(({ param }) => param)).toEqual(["time", "value", "zone", "format"]);
  });

  it.each(["", "\n# nothing\n", "time,v\n"])("reads %j as no rows", async (content) => {
    expect(await read(content)).toMatchObject({
      values: [],
      drops: [],
      notes: [expect.stringContaining("no rows")],
    });
  });
});

describe.skipIf(lacksSharedData())("public logs", () => {
  it.each([
    ["tum/rgb.txt", 798, 1305031102175304, "filename"],
    ["tum/depth.txt", 798, 1305031102160407, "filename"],
    ["tum/groundtruth.txt", 3000, 1305031098665900, "qw"],
    ["tum/accelerometer.txt", 15158, 1305031098382263, "az"],
    ["tum/associations.txt", 792, 1305031102175304, "c4"],
    ["occupancy.txt", 2665, utc("2015-02-02T14:19:00"), "Occupancy"],
    ["home-assistant.csv", 1184, utc("2025-09-17T16:00:00"), "last_changed"],
    ["influx.csv", 2855, utc("2025-06-29T14:04:46.074") + 823, "time"],
    ["phyphox-accelerometer.csv", 4647, 0, "Acceleration z (m/s^2)"],
    ["phyphox-gyroscope.csv", 4637, -75791, "Gyroscope z (rad/s)"],
  ])("reads %s untouched", async (name, rows, start, lastColumn) => {
    const { times, values, drops } = await readPaths([sharedData(name)]);
    expect([times.length, times[0], Object.keys(values[0]).at(-1), drops]).toEqual([
      rows,
      start,
      lastColumn,
      [],
    ]);
  });

  it("finds that light tells occupancy as published", async () => {
    const { values } = await readPaths([sharedData("occupancy.txt")]);
    expect(values.filter(({ Light, Occupancy }) => Light > 365 === (Occupancy === 1))).toHaveLength(2608);
  });

  it.each(["aws-pings.csv", "variants.csv"])("says that %s has no time", async (name) => {
    await expect(readPaths([sharedData(name)])).rejects.toThrow("No column looks like a time");
  });
});

it("reads Python's NaN as null, and leaves the same letters alone within text", async () => {
  const { values } = await read('{"time":1.5,"a":NaN,"b":[-Infinity,  NaN],"note":"got [NaN, 1]"}\n');
  expect(values).toEqual([{ time: 1.5, a: null, b: [null, null], note: "got [NaN, 1]" }]);
});

it("counts the columns of JSON lines from 1 for value, as it does for time", async () => {
  const lists = "[1.5,10,20]\n[2.5,11,21]\n";
  expect((await read(lists, { time: 1, value: 2 })).values).toEqual([10, 11]);
  expect((await read(lists, { time: 1, value: "[2]" })).values).toEqual([20, 21]);
  expect((await read('{"t":1.5,"a":7}\n', { value: 2 })).values).toEqual([7]);
  expect((await read('{"t":1.5,"a":7,"2":8}\n', { value: 2 })).values).toEqual([8]);
});
