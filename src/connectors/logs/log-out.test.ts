import { execFileSync } from "node:child_process";
import { createReadStream, existsSync, linkSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, vi } from "vitest";
import { folderWith, jsonLines } from "../../../test/support/command.ts";
import { connectorContext, readAll } from "../../../test/support/connector.ts";
import { lacks, lacksProgram } from "../../../test/support/needs.ts";
import { logIn } from "./log-in.ts";
import { logOut } from "./log-out.ts";

async function open(path, extra = {}, params = {}) {
  const { context, told } = connectorContext({ path, ...params }, extra);
  const resource = await logOut.open(context);
  const write = (value, time = 1, key = undefined) =>
    logOut.process(value, { resource, wallTime: time, key });
  return { told, write, close: () => logOut.close(resource, true) };
}

async function written(name, values, extra) {
  const path = join(folderWith({ [name]: "old\n".repeat(99) }), name);
  const log = await open(path, extra);
  for (const value of values) await log.write(value);
  await log.close();
  return readFileSync(path, "utf8");
}

function namedPipe() {
  const path = join(folderWith(), "pipe");
  execFileSync("mkfifo", [path]);
  return path;
}

describe("JSON Lines", () => {
  it("writes the time, any key and the value, in a folder that it makes", async () => {
    const path = join(folderWith(), "new/out.jsonl");
    const log = await open(path);
    expect(log.write({ x: 1 }, 1305031102175304)).toBeUndefined();
    log.write("a\nb", -5, "hall");
    await log.close();
    expect(readFileSync(path, "utf8")).toBe(
      '{"time":1305031102175304,"value":{"x":1}}\n{"time":-5,"key":"hall","value":"a\\nb"}\n',
    );
  });

  it.each([
    [
      { big: 2n ** 64n, small: 5n },
      { big: "18446744073709551616", small: 5 },
    ],
    [
      { rate: 8, channels: [Float32Array.of(0.5, 1)] },
      { rate: 8, channels: [[0.5, 1]] },
    ],
    [
      [Buffer.of(1, 2), BigInt64Array.of(3n)],
      [[1, 2], [3]],
    ],
    [
      { width: 2, height: 1, format: "gray8", data: Uint8Array.of(1, 2) },
      { width: 2, height: 1, format: "gray8", bytes: 2 },
    ],
    [
      [new Map([["a", new Set([1])]]), new Date(0), Number.NaN],
      [{ a: [1] }, "1970-01-01T00:00:00.000Z", null],
    ],
    [undefined, null],
  ])("gives a form to what JSON lacks, case %#", async (value, form) => {
    expect(jsonLines(await written("out", [value]))).toEqual([{ time: 1, value: form }]);
  });

  it("throws for a value that holds itself, and goes on", async () => {
    const path = join(folderWith(), "out");
    const log = await open(path);
    const loop = {};
    loop.loop = loop;
    expect(() => log.write(loop)).toThrow(/circular/);
    log.write(2);
    await log.close();
    expect(readFileSync(path, "utf8")).toBe('{"time":1,"value":2}\n');
  });

  it("empties the file when nothing comes", async () => expect(await written("out", [])).toBe(""));
});

describe("CSV", () => {
  it.each([
    [[5, null], "time,value\n1,5\n1,\n"],
    [
      [{ time: 2, a: { x: 1, on: true }, list: [1, 2] }],
      'time,value.time,a.x,a.on,list\n1,2,1,true,"[1,2]"\n',
    ],
    [
      [
        { b: null, c: null },
        { b: { x: 1 }, c: null },
      ],
      "time,b.x,c\n1,,\n1,1,\n",
    ],
    [['say "hi",\nthen'], 'time,value\n1,"say ""hi"",\nthen"\n'],
    [
      [{ "=a": "=1+1", b: "@x", c: "-2+3", d: "+A1", e: -2, f: "-007" }],
      "time,'=a,b,c,d,e,f\n1,'=1+1,'@x,'-2+3,'+A1,-2,-007\n",
    ],
  ])("lays out %j", async (values, csv) => expect(await written("out.csv", values)).toBe(csv));

  it("adds a column that appears late to the header, and pads the earlier rows", async () => {
    const csv = await written("out.CSV", [...Array(9000).fill({ a: 'x,"\ny' }), { b: 2, a: 1 }]);
    expect(csv).toBe(`time,a,b\n${'1,"x,""\ny",\n'.repeat(9000)}1,1,2\n`);
  });

  it.skipIf(lacksProgram("mkfifo"))("writes the header again where it cannot go back", async () => {
    const path = namedPipe();
    const reading = text(createReadStream(path));
    const log = await open(path, {}, { format: "csv" });
    for (let row = 0; row < 300; row++) log.write({ a: 1 });
    log.write({ b: 2 }, 2, "hall");
    await log.close();
    expect(await reading).toBe(`time,a\n${"1,1\n".repeat(300)}time,a,key,b\n2,,hall,2\n`);
    expect(log.told.warnings).toHaveLength(1);
  });
});

it.each(["out.jsonl", "out.csv"])("does not hold live lines back from %s", async (name) => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const path = join(folderWith(), name);
  const log = await open(path, { live: true });
  log.write("now");
  vi.useRealTimers();
  await vi.waitFor(() => expect(readFileSync(path, "utf8")).toContain("now"), 20_000);
  await log.close();
});

it.skipIf(lacksProgram("mkfifo"))(
  "asks to wait only when its buffer is full, and loses nothing",
  async () => {
    const path = namedPipe();
    const reader = createReadStream(path);
    const log = await open(path);
    let count = 0;
    let full: unknown;
    while (!full && count < 1e6) full = log.write(count++);
    expect(count).toBeGreaterThan(1_000);
    expect(count).toBeLessThan(100_000);
    const reading = text(reader);
    await full;
    await log.close();
    expect(jsonLines(await reading).map(({ value }) => value)).toEqual([...Array(count).keys()]);
  },
);

it.skipIf(lacks("/dev/full", existsSync("/dev/full")))("fails the run when the disk is full", async () => {
  const log = await open("/dev/full");
  log.write(1);
  await log.close();
  expect(log.told.failures).toMatchObject([
    { code: "output-failed", message: expect.stringContaining("disk is full") },
  ]);
});

it("explains a path that cannot be written", async () => {
  await expect(open(folderWith())).rejects.toThrow("it is a folder");
});

describe("one file, two nodes", () => {
  const LOG = "time,v\n0.5,1\n";

  it("spares a file that is read, whichever opens first and by whatever name", async () => {
    const folder = folderWith({ "in.csv": LOG });
    const [path, alias] = [join(folder, "in.csv"), join(folder, "alias.csv")];
    linkSync(path, alias);
    const log = await open(alias, { node: "out" });
    await expect(readAll(logIn, { path: [path] })).rejects.toThrow('Node "out" would write over');
    await log.close();
    logIn.read(connectorContext({ path: [path] }).context);
    await expect(open(alias, { node: "out" })).rejects.toThrow('Node "out" would write over');
    expect(readFileSync(path, "utf8")).toBe(LOG);
  });

  it("lets two writers share it", async () => {
    const path = join(folderWith(), "out.csv");
    const [first, second] = await Promise.all([open(path), open(path)]);
    first.write({ a: 1 });
    await first.close();
    second.write({ b: 2 });
    await second.close();
    expect(readFileSync(path, "utf8")).toBe("time,a,b\n1,1,\n1,,2\n");
  });

  it("refuses two formats in it", async () => {
    const path = join(folderWith(), "out.csv");
    const first = await open(path);
    await expect(open(path, {}, { format: "jsonl" })).rejects.toThrow("another node writes csv");
    await first.close();
  });
});

it("refuses a URL, which would become a folder named after its scheme", () => {
  expect(logOut.check({ path: "https://me:secret@127.0.0.1/a.csv" })).toMatchObject([
    { param: "path", message: '"https://me:***@127.0.0.1/a.csv" is a URL, and a log is a file.' },
  ]);
});
