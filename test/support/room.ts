import { spawn } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MqttClient } from "mqtt";
import { expect, onTestFinished } from "vitest";
import { nextPress, ROOM_OPERATORS, roomNodes } from "../../bench/soak/room.mjs";
import { seededRandom } from "../../src/core/random.ts";
import { eventually, meshIn } from "./mesh.ts";
import { makeHosts } from "./namespaces.ts";
import { findProgram } from "./needs.ts";

/** The broker is on a host of its own. The test reaches it by a socket file, which no cut affects. */
async function startBroker(host, folder) {
  const socket = join(folder, "broker.sock");
  const lines = [
    `user ${userInfo().username}`,
    "allow_anonymous true",
    "set_tcp_nodelay true",
    "listener 1883",
    `listener 0 ${socket}`,
  ];
  writeFileSync(join(folder, "broker.conf"), lines.join("\n"));
  const [program, ...words] = host.wrapper;
  const child = spawn(program, [...words, findProgram("mosquitto"), "-c", join(folder, "broker.conf")], {
    stdio: "ignore",
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await eventually(() => expect(existsSync(socket)).toBe(true));
  const client = new MqttClient(() => connect(socket), {});
  onTestFinished(() => void client.end(true));
  await client.subscribeAsync("room/out/#", { qos: 1 });
  return client;
}

/** A button, a counter and a lamp, deployed on three real peers that each have a host of their own. */
export async function startRoom(qos) {
  const [hub, ...hosts] = makeHosts(4);
  const mesh = meshIn();
  cpSync(ROOM_OPERATORS, join(mesh.cwd, "operators"), { recursive: true });
  const client = await startBroker(hub, mesh.cwd);
  const url = `mqtt://${hub.address}:1883`;
  const joins = hosts.flatMap(({ address }) => ["--join", `${address}:7400`]);
  const startPeer = async (host, known = joins) => {
    const flags = [
      "--listen",
      `${host.address}:7400`,
      "--operators",
      ".",
      "--allow",
      `net:${hub.address}:1883`,
    ];
    return { ...(await mesh.peer([...flags, ...known], undefined, host)), host };
  };
  const peers = [await startPeer(hosts[0], [])];
  peers.push(...(await Promise.all(hosts.slice(1).map((host) => startPeer(host)))));
  const command = (...args) => mesh.succeed([...args, ...joins], undefined, hub);
  const random = seededRandom(qos + 1);
  const [presses, counts, lamp] = [[], [], []];
  client.on("message", (topic, bytes) => {
    if (topic === "room/out/lamp") lamp.push(JSON.parse(bytes));
    else counts.push({ ...JSON.parse(bytes), atMs: performance.now() });
  });
  let timer = 0;
  onTestFinished(() => clearInterval(timer));
  const room = {
    peers,
    presses,
    counts,
    lamp,
    random,
    async deploy(edition) {
      const nodes = roomNodes({ name: "room", url, qos, edition });
      writeFileSync(join(mesh.cwd, "room.json"), JSON.stringify({ nodes }));
      await command("deploy", "room.json");
    },
    /** Waits until the other two peers stand by, and gives the nodes as `status` shows them. */
    whenWhole: () =>
      eventually(async () => {
        const { nodes } = JSON.parse((await command("status", "--json")).stdout).workflows[0];
        expect(nodes.button.standbys).toHaveLength(2);
        return nodes;
      }, 90_000),
    async restart(peer) {
      await peer.exited;
      peers[peers.indexOf(peer)] = await startPeer(peer.host);
    },
    /** 20 a second, in runs of equal payloads. */
    startPressing() {
      timer = setInterval(() => {
        presses.push(nextPress(presses, random));
        client.publish("room/button", String(presses.at(-1)), { qos });
      }, 50);
    },
    async stopPressing() {
      clearInterval(timer);
      await sleep(400);
    },
  };
  await room.deploy(0);
  return room;
}
