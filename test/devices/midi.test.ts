import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readFileSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { eventually, startActuator, startSensor } from "./support.ts";

function makePipe() {
  const path = join(folderWith(), "cable");
  execFileSync("mkfifo", [path]);
  return path;
}

describe.skipIf(lacksProgram("mkfifo"))("through a named pipe", () => {
  test("midi-in hears one channel, from one writer after another", async () => {
    const path = makePipe();
    const run = startSensor("midi-in", { path, channel: 2 });
    await run.waitFor("stderr", /listening/);
    writeFileSync(path, Buffer.from([0x91, 60, 0xf8, 100, 60]));
    writeFileSync(path, Buffer.from([0, 0x90, 61, 1, 0xe1, 0, 0, 0xfc]));
    await run.waitFor("stdout", /stop.*\n/);
    expect(run.values()).toEqual([
      { type: "note-on", channel: 2, note: 60, velocity: 100 },
      { type: "note-off", channel: 2, note: 60, velocity: 0 },
      { type: "pitch-bend", channel: 2, value: -8192 },
      { type: "stop" },
    ]);
    await run.interrupt();
    expect(run.stats().device.ports.timing).toBe(1);
  });

  test("midi-out refuses a bad message, and releases the notes left sounding", async () => {
    const path = makePipe();
    const cable = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    onTestFinished(() => closeSync(cable));
    const run = startActuator("midi-out", { path, channel: 3 });
    const chord = [60, 64].map((note) => ({ type: "note-on", note, velocity: 99.6 }));
    run.send(chord, { type: "note-on", note: 128 }, { type: "note-off", note: 60 });
    expect((await run.finish()).stderr).toMatch(/note must be a number from 0 to 127, and is 128/);
    const bytes = Buffer.alloc(100);
    expect(bytes.toString("hex", 0, readSync(cable, bytes))).toBe("923c64924064823c40824000");
  });

  test("midi-out counts what an unplugged device misses, and ends a hanging note when it is back", async () => {
    const path = makePipe();
    const plugIn = () => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const bytes = Buffer.alloc(100);
    let cable = plugIn();
    const hears = (hex) =>
      eventually(() => expect(bytes.toString("hex", 0, readSync(cable, bytes))).toBe(hex));
    const run = startActuator("midi-out", { path });
    run.send({ type: "note-on", note: 60, velocity: 1 });
    await hears("903c01");
    closeSync(cable);
    run.send([
      { type: "note-off", note: 60 },
      { type: "note-on", note: 61 },
    ]);
    await run.waitFor("stderr", /lost .*cable/);
    cable = plugIn();
    onTestFinished(() => closeSync(cable));
    await hears("803c00");
    run.send({ type: "stop" });
    await hears("fc");
    await run.finish();
    expect(run.stats().device).toMatchObject({ emitted: 2, dropped: { offline: 1 } });
  });
});

test("an ordinary file is not taken for a device", async () => {
  const run = startActuator("midi-out", { path: "song.mid" }, { files: { "song.mid": "MThd" } });
  await eventually(() => expect(run.output.stderr).toMatch(/song.mid: it is not a device/));
  expect((await run.finish()).status).toBe(1);
  expect(readFileSync(join(run.folder, "song.mid"), "utf8")).toBe("MThd");
});

test("a port that cannot be had gets a plain message, whatever this machine lacks", async () => {
  const { status, stderr } = await startSensor("midi-in", { device: "No Such Keyboard" }).exited;
  expect(status).toBe(1);
  expect(stderr).toMatch(/npm install @julusian\/midi|no sound device|no MIDI port/);
  expect(stderr).not.toMatch(/^\s+at /m);
});
