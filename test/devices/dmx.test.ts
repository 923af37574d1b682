import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { join } from "node:path";
import { Packet } from "sacn";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { eventually, feed, startActuator, startFlow } from "./support.ts";

async function startReceiver() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  const packets = [];
  socket.on("message", (packet) => packets.push(packet));
  onTestFinished(() => void socket.close());
  await once(socket, "listening");
  return { port: socket.address().port, packets };
}

/** What Wireshark's dissectors make of the datagrams, one list of fields for each. */
function dissect(packets, port, fields) {
  const dump = packets.map((packet) => `0000 ${packet.toString("hex").replace(/../g, "$& ")}\n`).join("");
  const folder = folderWith({ dump });
  const capture = join(folder, "capture");
  execFileSync("text2pcap", ["-u", `40000,${port}`, join(folder, "dump"), capture], { stdio: "ignore" });
  const options = "-n --enable-heuristic acn -o acn.dmx_enable:TRUE -T fields".split(" ");
  const wanted = [...fields, "_ws.malformed"].flatMap((field) => ["-e", field]);
  const text = execFileSync("tshark", ["-r", capture, ...options, ...wanted], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  return String(text)
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));
}

/** Each change of levels, without the channels at 0 that end the packet. */
function sacnLooks(packets) {
  const looks = packets.map((bytes) => [...new Packet(bytes).payloadAsBuffer].join().replace(/(,0)+$/, ""));
  return looks.filter((look, index) => look !== looks[index - 1]);
}

describe.skipIf(lacksProgram("tshark"))("by Wireshark's reading", () => {
  test("sACN repeats one level through a silence, counts its packets, and ends its stream", async () => {
    const { port, packets } = await startReceiver();
    const run = startActuator("sacn-out", { port, universe: 300, channel: 2, priority: 0 });
    run.send(200);
    await eventually(() => expect(packets.length).toBeGreaterThanOrEqual(5));
    await run.interrupt();
    await eventually(() =>
      expect(packets.filter((bytes) => new Packet(bytes).options === 0x40)).toHaveLength(3),
    );
    expect(sacnLooks(packets)).toEqual(["0,200"]);
    const fields = ["universe", "priority", "seq_number", "options", "source_name", "count"];
    const rows = dissect(
      packets,
      5568,
      fields.map((field) => `acn.dmx.${field}`),
    );
    const ends = (index) => (index >= packets.length - 3 ? "64" : "0");
    expect(rows).toEqual(
      packets.map((_, index) => ["300", "0", `${index}`, ends(index), "Tutti", "513", ""]),
    );
  });

  test("Art-Net pads 3 channels to 4, and refuses 513", async () => {
    const { port, packets } = await startReceiver();
    const run = startActuator("artnet-out", { port, universe: 0x123 });
    run.send([255, 128, 1], new Array(513).fill(9));
    await eventually(() => expect(packets.length).toBeGreaterThanOrEqual(4));
    expect((await run.finish()).stderr).toMatch(/there is no channel 513/);
    const fields = ["header.opcode", "header.protver", "output.sequence", "output.universe", "output.length"];
    const rows = dissect(
      packets,
      6454,
      fields.map((field) => `artnet.${field}`),
    );
    expect(rows).toEqual(packets.map((_, index) => ["0x5000", "14", `${index + 1}`, "291", "4", ""]));
    for (const packet of packets) expect([...packet.subarray(18)]).toEqual([255, 128, 1, 0]);
  });
});

test("the failsafe look shows at the start, in a silence, and at the end", async () => {
  const { port, packets } = await startReceiver();
  const channels = { house: 1, color: 2 };
  const run = startActuator("sacn-out", {
    port,
    channels,
    full: 1,
    failsafe: { house: 1 },
    failsafeAfter: "500ms",
  });
  await eventually(() => expect(sacnLooks(packets)).toEqual(["255"]));
  run.send({ house: 0.2, color: "#102030" });
  await eventually(() => expect(sacnLooks(packets)).toEqual(["255", "51,16,32,48", "255"]));
  run.send({ house: 0 });
  await eventually(() => expect(sacnLooks(packets)).toContain("0"));
  await run.finish();
  await eventually(() => expect(new Packet(packets.at(-1)).options).toBe(0x40));
  expect(sacnLooks(packets.filter((bytes) => new Packet(bytes).options === 0)).at(-1)).toBe("255");
});

test("nodes on one universe share a stream, and each universe counts for itself", async () => {
  const { port, packets } = await startReceiver();
  const lamp = (universe, channel) => ({ use: "sacn-out", from: "feed", with: { port, universe, channel } });
  const run = startFlow({ feed, left: lamp(1, 1), right: lamp(1, 3), other: lamp(2, 2) });
  run.send(...Array.from({ length: 100 }, (_, index) => index + 1));
  await run.finish();
  const parsed = () => packets.map((bytes) => new Packet(bytes));
  await eventually(() => expect(parsed().filter(({ options }) => options === 0x40)).toHaveLength(6));
  for (const [universe, levels] of [
    [1, [100, 0, 100]],
    [2, [0, 100]],
  ]) {
    const stream = parsed().filter((packet) => packet.universe === universe);
    expect(stream.map(({ sequence }) => sequence)).toEqual([...stream.keys()]);
    expect([...stream.at(-4).payloadAsBuffer]).toEqual([
      ...levels,
      ...new Array(512 - levels.length).fill(0),
    ]);
  }
});
