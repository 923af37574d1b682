// Against the Open Lighting Architecture's daemon, on a network of the test's own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith, jsonLines, startTutti } from "../support/command.ts";
import { lacksNamespaces, makeHosts } from "../support/namespaces.ts";
import { lacksProgram } from "../support/needs.ts";
import { eventually, feed } from "./support.ts";

/** It would otherwise take over this machine's own DMX interfaces, and speak five more protocols. */
const UNUSED_PLUGINS =
  "dummy espnet karate kinet opendmx osc pathport sandnet shownet spi stageprofi usbdmx usbserial".split(" ");
/** It refuses to run as root. */
const AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
const DEVICES = { sacn: "E1.31", artnet: "ArtNet" };

function startOn({ wrapper: [program, ...words] }, ...command) {
  const child = spawn(program, [...words, ...command], { stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

async function runOn({ wrapper: [program, ...words] }, ...command) {
  return (await promisify(execFile)(program, [...words, ...command.map(String)])).stdout;
}

async function startOla(host) {
  const folder = folderWith(
    Object.fromEntries(UNUSED_PLUGINS.map((name) => [`ola-${name}.conf`, "enabled = false\n"])),
  );
  chmodSync(folder, 0o777);
  await runOn(host, "ip", "address", "flush", "dev", "eth0");
  await runOn(host, "ip", "address", "add", `${host.address}/24`, "brd", "+", "dev", "eth0");
  await runOn(host, "ip", "route", "replace", "224.0.0.0/4", "dev", "eth0");
  startOn(host, ...AS_NOBODY, "olad", "-c", folder, "--no-http", "--no-register-with-dns-sd");
  // A client that finds no daemon starts one of its own.
  await eventually(async () => expect(await runOn(host, "ss", "-Hltn")).toContain(":9010"));
  const devices = await eventually(async () => {
    const text = await runOn(host, "ola_dev_info");
    for (const name of Object.values(DEVICES)) expect(text).toContain(name);
    return text;
  });
  const deviceOf = (protocol) => devices.match(new RegExp(`Device (\\d+): ${DEVICES[protocol]}`))[1];
  const patch = (protocol, universe, ...flags) =>
    runOn(host, "ola_patch", "-d", deviceOf(protocol), "-p", 0, "-u", universe, ...flags);
  return {
    patch,
    deviceOf,
    /** Gives a function for the first levels of the newest frame that it has taken. */
    async receive(protocol, universe) {
      await patch(protocol, universe, "--input");
      const file = join(folder, `${universe}.show`);
      startOn(host, "ola_recorder", "--record", file, "--universes", String(universe));
      return (count) =>
        readFileSync(file, "utf8")
          .match(/^\d+ .*/gm)
          .at(-1)
          .split(/[ ,]/)
          .slice(1, count + 1)
          .map(Number);
    },
  };
}

function startFlowOn({ wrapper }, nodes) {
  const run = startTutti(["run", "flow.json"], { cwd: folderWith({ "flow.json": { nodes } }), wrapper });
  return { ...run, send: (v) => run.child.stdin.write(`${JSON.stringify({ v })}\n`) };
}

describe.skipIf(lacksProgram("olad") || lacksNamespaces())("OLA", () => {
  test("takes multicast sACN, Art-Net, and a run that follows a crash as the same source", async () => {
    const [ours, theirs] = makeHosts(2);
    const ola = await startOla(theirs);
    const [sacn, artnet] = [await ola.receive("sacn", 1), await ola.receive("artnet", 2)];
    const channels = { pan: { at: 1, bits: 16 }, dimmer: 3 };
    const nodes = {
      feed,
      a: { use: "sacn-out", from: "feed", with: { host: "multicast", channels, full: 1 } },
      b: { use: "artnet-out", from: "feed", with: { host: theirs.address, universe: 2, channels, full: 1 } },
    };
    const first = startFlowOn(ours, nodes);
    const second = startFlowOn(ours, { ...nodes, b: undefined });
    first.send({ pan: 0.25, dimmer: 1 });
    await eventually(() =>
      expect([sacn(3), artnet(3)]).toEqual([
        [64, 0, 255],
        [64, 0, 255],
      ]),
    );
    await second.waitFor("stderr", /sending universe/);
    first.child.kill("SIGKILL");
    await first.exited;
    // Of two sources OLA would show the higher of each level, until the dead one had timed out.
    second.send({ pan: 1, dimmer: 0.2 });
    await eventually(() => expect(sacn(1)).toEqual([255]));
    expect(sacn(3)).toEqual([255, 255, 51]);
  });

  test("drives sacn-in and artnet-in, which it finds by ArtPoll", async () => {
    const [ours, theirs] = makeHosts(2);
    const channels = { size: { at: 1, bits: 16 }, speed: 3 };
    const run = startFlowOn(ours, {
      a: { use: "sacn-in", with: { host: "multicast", channels, full: 1 } },
      b: { use: "sacn-in", with: { host: "0.0.0.0", channels: { all: 3 } } },
      c: { use: "artnet-in", with: { host: "0.0.0.0", universe: 2, channels: { level: 2 } } },
      out: { use: "log-out", from: ["a", "b", "c"] },
    });
    await run.waitFor("stderr", /listening for universe 2/);
    const ola = await startOla(theirs);
    await ola.patch("sacn", 1);
    await ola.patch("artnet", 2);
    // OLA sends Art-Net only to the nodes that have answered its poll.
    await eventually(async () => {
      await runOn(theirs, "ola_set_dmx", "-u", 1, "-d", "51,51,255");
      await runOn(theirs, "ola_set_dmx", "-u", 2, "-d", "1,77");
      expect(jsonLines(run.output.stdout).map(({ value }) => value)).toEqual(
        expect.arrayContaining([{ size: 0.2, speed: 1 }, { all: 255 }, { level: 77 }]),
      );
    });
    expect(await runOn(theirs, "ola_artnet", "-d", ola.deviceOf("artnet"), "-u", 2)).toContain(ours.address);
  });

  /** A receiver that wants port 6454 for itself alone. Gives the port that its first packet came from. */
  async function hearOn(host) {
    const script = `const socket = require("dgram").createSocket("udp4").bind(6454, () => console.log("ready"));
      socket.on("message", (packet, { port }) => packet[9] === 0x50 && (console.log(port), socket.close()));`;
    const child = startOn(host, process.execPath, "-e", script);
    let text = "";
    child.stdout.on("data", (data) => {
      text += data;
    });
    expect(await once(child, "close")).toEqual([0, null]);
    return Number(text.split("\n")[1]);
  }

  test("Art-Net leaves from port 6454, unless a receiver on this machine has it or needs it", async () => {
    const [ours, theirs] = makeHosts(2);
    const to = (host) => ({ use: "artnet-out", from: "feed", with: { host, failsafe: 1 } });
    const alone = startFlowOn(ours, { feed, far: to(theirs.address) });
    expect(await hearOn(theirs)).toBe(6454);
    alone.child.kill("SIGKILL");
    await alone.exited;

    const both = startFlowOn(ours, { feed, far: to(theirs.address), near: to("127.0.0.1") });
    await both.waitFor("stderr", /near: sending/);
    expect(await Promise.all([hearOn(ours), hearOn(theirs)])).not.toContain(6454);
    both.child.kill("SIGKILL");
    await both.exited;

    const levels = await (await startOla(ours)).receive("artnet", 0);
    const beside = startFlowOn(ours, { feed, far: to(theirs.address) });
    await beside.waitFor("stderr", /another program has port 6454/);
    startFlowOn(theirs, { feed, far: { ...to(ours.address), with: { host: ours.address, failsafe: 42 } } });
    await eventually(() => expect(levels(1)).toEqual([42]));
  });
});
