import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fromBuffer, toBuffer } from "osc-min";
import { expect, it } from "vitest";
import { eventually, freePort, startFlow } from "./devices/support.ts";
import { folderWith, jsonLines, startTutti } from "./support/command.ts";
import { lacksProgram } from "./support/needs.ts";
import { startReceiver } from "./support/udp.ts";

async function startRelay() {
  const { socket } = await startReceiver();
  const nodes = {
    phone: { use: "osc-in", with: { port: 0, address: "/phone/*/accel" } },
    light: {
      use: "osc-out",
      from: "phone",
      with: { port: socket.address().port, address: "/light", types: "if" },
    },
    log: { use: "log-out", from: "phone" },
  };
  const run = startTutti(["run", "flow.json"], { cwd: folderWith({ "flow.json": { nodes } }) });
  const [, port] = await run.waitFor("stderr", /127\.0\.0\.1:(\d+)/);
  const stop = () => {
    run.child.kill("SIGINT");
    return run.exited;
  };
  return { socket, port: Number(port), stop };
}

it.skipIf(lacksProgram("oscsend"))("relays from oscsend with the declared types", async () => {
  const { socket, port, stop } = await startRelay();
  execFileSync("oscsend", ["127.0.0.1", `${port}`, "/phone/1/accel", "fi", "3", "1"]);
  const [packet] = await once(socket, "message");
  expect(fromBuffer(packet)).toMatchObject({
    address: "/light",
    args: [
      { type: "integer", value: 3 },
      { type: "float", value: 1 },
    ],
  });
  const { status, stdout } = await stop();
  expect([status, jsonLines(stdout)[0].value]).toEqual([0, { address: "/phone/1/accel", args: [3, 1] }]);
});

it("keeps a bundle's tag as the time, and counts a malformed packet", async () => {
  const { socket, port, stop } = await startRelay();
  const ahead = Math.floor(Date.now() / 1000) + 5;
  const elements = [{ address: "/phone/2/accel", args: [1, 2] }];
  socket.send("not OSC", port, "127.0.0.1");
  socket.send(toBuffer({ timetag: new Date(ahead * 1000), elements }), port, "127.0.0.1");
  await once(socket, "message");
  const { stdout, stderr } = await stop();
  expect(jsonLines(stdout)).toEqual([{ time: ahead * 1e6, value: elements[0] }]);
  expect(stderr).toContain("unreadable");
});

it.each([
  ["is 0.4 s slow", (ms) => new Date(ms - 400), /behind this machine's clock/],
  ["is 2 s slow", (ms) => new Date(ms - 2_000), /behind this machine's clock/],
  [
    "counts from its boot",
    (ms) => [7 + (Math.floor(ms / 1e3) % 1e5), ((ms % 1e3) / 1e3) * 2 ** 32],
    /count from its start/,
  ],
])("a device whose clock %s fuses every pair, and falls silent once", async (_, tagAt, warning) => {
  const port = await freePort();
  const run = startFlow({
    accel: { use: "osc-in", with: { port, address: "/accel" } },
    gyro: { use: "osc-in", with: { port, address: "/gyro" } },
    both: { from: ["accel", "gyro"], window: "5ms" },
    quiet: { use: "timeout", from: "accel", with: { after: "1s", value: "silence" } },
    pairs: { use: "log-out", from: "both" },
    silences: { use: "log-out", from: "quiet.silent" },
  });
  await run.waitFor("stderr", /listening.*listening/s);
  const { socket: device } = await startReceiver();
  for (let index = 0; index < 40; index++) {
    const elements = ["/accel", "/gyro"].map((address) => ({ address, args: [index] }));
    device.send(toBuffer({ timetag: tagAt(Date.now()), elements }), port, "127.0.0.1");
    await sleep(10);
  }
  await eventually(() => expect(run.values()).toContain("silence"));
  expect((await run.interrupt()).stderr).toMatch(warning);
  const shown = run
    .values()
    .map((value) => (value.accel ? [value.accel.args[0], value.gyro.args[0]] : value));
  expect(shown).toEqual([...Array.from({ length: 40 }, (_, index) => [index, index]), "silence"]);
});
