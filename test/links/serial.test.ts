import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { findDevice } from "../../src/connectors/serial/ports.ts";
import { eventually, startActuator } from "../devices/support.ts";
import { folderWith, tutti } from "../support/command.ts";
import { lacks, lacksProgram } from "../support/needs.ts";
import { build, nested, start, startIn, startOut } from "./support.ts";

function hasPackage() {
  try {
    return Boolean(createRequire(import.meta.url).resolve("serialport"));
  } catch {
    return false;
  }
}

/** A board at the far end of a pseudo-terminal that socat makes at `path`. Unplugging it ends socat. */
async function plugIn(path = join(folderWith(), "ttyUSB0")) {
  const socat = spawn("socat", ["-d", "-d", `pty,raw,echo=0,link=${path}`, "stdio"]);
  onTestFinished(() => void socat.kill("SIGKILL"));
  let [heard, log] = ["", ""];
  socat.stdout.on("data", (bytes) => {
    heard += bytes.toString("latin1");
  });
  socat.stderr.on("data", (bytes) => {
    log += bytes;
  });
  await eventually(() => expect(log).toMatch(/starting data transfer/));
  return {
    path,
    print: (text) => socat.stdin.write(Buffer.from(text, "latin1")),
    hasHeard: (text) => eventually(() => expect(heard).toBe(text)),
    unplug: () => Promise.all([once(socat, "exit"), socat.kill()]),
  };
}

/** Waits until the port is open, and bytes can no longer be the rest of an earlier line. */
async function opened(link, news = /connected to/) {
  await link.hasSaid(news);
  await sleep(50);
  return link;
}

describe.skipIf(lacksProgram("socat") || lacks("the package serialport", hasPackage()))("a board", () => {
  test.each([
    [{}, "lux,hum\r\n310,40\r\n", [{ lux: 310, hum: 40 }]],
    [{}, '{"lux":310}\n{"lux":nan}\n', [{ lux: 310 }, { lux: null }]],
    [{}, "\xff\x00lux;hum\r\n1;2\r\n", [{ lux: 1, hum: 2 }]],
    [{}, "temp:21.5,hum:40\r\n", [{ temp: 21.5, hum: 40 }]],
    [{ header: ["x", "y"] }, "1 2\n", [{ x: 1, y: 2 }]],
    [{ value: 2 }, "1,2\n3,4\n", [2, 4]],
    [{ read: "lines" }, "ready\r\n512\r\n", ["ready", 512]],
    [{ read: "text", delimiter: "\x03" }, "0042\x03", ["0042"]],
    [{ read: "bytes" }, "\xff", [Uint8Array.of(255)]],
  ])("with %j that prints %j", async (params, printed, values) => {
    const board = await plugIn();
    const serial = await opened(await startIn("serial-in", { path: board.path, ...params }));
    board.print(printed);
    await serial.hasEmitted(values);
  });

  test("that is unplugged for 2 s shows as offline, and is opened again", async () => {
    const board = await plugIn();
    const { path } = board;
    const link = await opened(
      await start({
        it: { use: "serial-in", with: { path, baud: 115_200 } },
        feed: { use: "input" },
        out: { use: "serial-out", from: "feed", with: { path, baud: 115_200, resend: true } },
      }),
    );
    link.send("LED 1");
    await board.hasHeard("LED 1\n");
    board.print("a,b\n1,200\n3,40");
    await link.hasEmitted([{ a: 1, b: 200 }]);
    await board.unplug();
    for (const node of ["it", "out"]) await link.hasStatus("offline", node);
    link.send("LED 0");
    await link.hasDropped({ "no-receiver": 1 }, "out");
    const back = await plugIn(path);
    await opened(link, /back on/);
    await back.hasHeard("LED 0\n");
    // It has lost no power, so it does not print its header again.
    back.print("5,600\n");
    await link.hasEmitted([
      { a: 1, b: 200 },
      { a: 5, b: 600 },
    ]);
    await link.hasDropped({ "cut-short": 1 });
    await link.hasStatus(undefined);
  });

  test("that is plugged in late is waited for", async () => {
    const path = join(folderWith(), "ttyACM0");
    const serial = await startIn("serial-in", { path, read: "lines" });
    await serial.hasSaid(/not plugged in/);
    const board = await plugIn(path);
    await opened(serial, /back on/);
    board.print("1\n");
    await serial.hasEmitted([1]);
  });

  test("that prints noise, an endless line or a deep one is read again afterwards", async () => {
    const board = await plugIn();
    const serial = await opened(await startIn("serial-in", { path: board.path, maxBytes: 3_000 }));
    board.print(`{"a":1}\n${"x".repeat(50_000)}\n{"a":${nested(1_200)}}\n\x81\xfe\x07\n{"a":2}\n`);
    await serial.hasEmitted([{ a: 1 }, { a: 2 }]);
    await serial.hasDropped({ "too-large": 1, unreadable: 2 });
  });

  test("gets values only once it has warmed up", async () => {
    const board = await plugIn();
    const began = performance.now();
    (await startOut("serial-out", { path: board.path, warmUp: "300ms", write: "bytes" })).send([1, 255], 10);
    await board.hasHeard("\x01\xff\n");
    expect(performance.now() - began).toBeGreaterThan(295);
  });

  test("gets all that the command sends before it ends", async () => {
    const board = await plugIn();
    const command = startActuator("serial-out", { path: board.path });
    const numbers = [...Array(500).keys()];
    command.send(...numbers);
    expect((await command.finish()).status).toBe(0);
    await board.hasHeard(`${numbers.join("\n")}\n`);
  });

  test("that another node has open at another speed is not taken from it", async () => {
    const { path } = await plugIn();
    await opened(await startIn("serial-in", { path }));
    await (await startIn("serial-in", { path, baud: 115_200 })).hasSaid(/another program has it open/);
  });

  test("that is a plain file stops the start", async () => {
    const path = join(folderWith({ "log.csv": "1\n" }), "log.csv");
    await expect(startIn("serial-in", { path }).then(({ run }) => run.finished)).rejects.toThrow(
      /not a serial port/,
    );
  });

  test("is listed by tutti ports, as udev describes it", async () => {
    const record = [
      "P: /devices/usb1/1-1/tty/ttyACM0",
      "N: ttyACM0",
      "E: DEVNAME=/dev/ttyACM0",
      "E: ID_VENDOR_ENC=Arduino\\x20LLC",
      "E: ID_VENDOR_ID=2341",
      "E: ID_MODEL_ID=0043",
      "E: ID_SERIAL_SHORT=7543",
    ];
    const folder = folderWith({ udevadm: `#!/bin/sh\nprintf '%s\\n' '${record.join("\n")}' ''\n` });
    chmodSync(join(folder, "udevadm"), 0o755);
    const { stdout } = await tutti(["ports"], { env: { PATH: folder } });
    expect(stdout).toMatch(/\/dev\/ttyACM0 +Arduino LLC +2341:0043 +7543/);
    expect(await tutti(["ports"], { env: { PATH: folderWith() } })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/needs the program udevadm/),
    });
  });
});

test("a device is found by its maker, USB id or serial number, and never guessed", async () => {
  const ports = [
    { path: "COM3", manufacturer: "FTDI", vendorId: "0403", productId: "6001", serialNumber: "A1" },
    { path: "COM4", manufacturer: "FTDI", vendorId: "0403", productId: "6001", serialNumber: "B2" },
    { path: "COM5", manufacturer: "Arduino LLC", vendorId: "2A03", productId: "0043" },
  ];
  const find = (device) => findDevice({ list: async () => ports }, device);
  expect(await Promise.all(["b2", "arduino", "2a03:0043"].map(find))).toEqual(["COM4", "COM5", "COM5"]);
  await expect(find("ftdi")).rejects.toThrow(/COM3 and COM4/);
  await expect(find("teensy")).rejects.toThrow(/no port matches/);
});

test.each([
  [{}, /either a `path` or a `device`/],
  [{ path: "COM3", device: "ftdi" }, /either a `path` or a `device`/],
  [{ path: "COM3", delimiter: "" }, /empty/],
])("%j is refused", (params, message) => expect(build("serial-in", params)).rejects.toThrow(message));
