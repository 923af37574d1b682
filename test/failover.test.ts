import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { auditCounts } from "../bench/soak/room.mjs";
import { end, eventually, IS_FULL, meshIn, TALLY } from "./support/mesh.ts";
import { lacksNamespaces } from "./support/namespaces.ts";
import { lacksProgram } from "./support/needs.ts";
import { startRoom } from "./support/room.ts";
import { upTo } from "./support/simulated-mesh.ts";

const LONG = { timeout: IS_FULL ? 3_600_000 : 180_000 };
const times = (count, kinds) =>
  upTo(IS_FULL ? count : kinds.length).map((number) => kinds[number % kinds.length]);

const FAULTS = {
  async kill(room, peer) {
    peer.child.kill("SIGKILL");
    await room.restart(peer);
  },
  async freeze({ random }, { child }) {
    child.kill("SIGSTOP");
    await sleep(500 + 2_000 * random());
    child.kill("SIGCONT");
  },
  async cut({ random }, { host }) {
    host.cutOff();
    await sleep(500 + 2_000 * random());
    host.heal();
    // TCP takes about as long again to send what waited.
    await sleep(2_000);
  },
  async stop(room, peer) {
    peer.child.kill("SIGTERM");
    await room.restart(peer);
  },
  redeploy: (room) => room.deploy(room.presses.length),
};

describe.skipIf(lacksNamespaces() || lacksProgram("mosquitto")).each(IS_FULL ? [0, 1] : [0])(
  "a room on three peers, at QoS %i",
  (qos) => {
    test("loses no press when any one peer is lost, and repeats none at a planned change", LONG, async () => {
      const room = await startRoom(qos);
      const { counts, presses, peers, random } = room;
      let nodes = await room.whenWhole();
      room.startPressing();
      const events = [];
      for (const kind of [...times(100, ["cut", "kill", "freeze"]), ...times(50, ["stop", "redeploy"])]) {
        await sleep(500 + 50 * random());
        const owner = peers.find(({ id }) => nodes.button.peer.endsWith(id));
        const peer = !IS_FULL || random() < 0.75 ? owner : peers[Math.floor(3 * random())];
        events.push({ kind, atMs: performance.now(), repeats: 0, pauseMs: 0 });
        await FAULTS[kind](room, peer);
        nodes = await room.whenWhole();
        // Each fault is followed by a quiet spell, in which the lamp must go off.
        await room.stopPressing();
        await eventually(() =>
          expect([counts.at(-1).count, room.lamp.at(-1)], `after ${kind} ${events.length}`).toEqual([
            presses.length,
            false,
          ]),
        );
        events.at(-1).overAtMs = performance.now();
        room.startPressing();
      }
      await room.stopPressing();

      const { repeated, skipped, wrong, pauses } = auditCounts(counts, presses);
      expect({ skipped, wrong }).toEqual({ skipped: [], wrong: [] });
      const eventAt = (time) => events.findLast(({ atMs }) => atMs <= time);
      for (const { atMs } of repeated) eventAt(atMs).repeats++;
      for (const { atMs, ms } of pauses) {
        const event = eventAt(atMs);
        if (atMs < event?.overAtMs) event.pauseMs = Math.max(event.pauseMs, ms);
      }
      for (const kind of Object.keys(FAULTS)) {
        const some = events.filter((event) => event.kind === kind);
        const pauses = some.map(({ pauseMs }) => Math.round(pauseMs)).sort((a, b) => a - b);
        const repeats = some.map(({ repeats }) => repeats);
        if (IS_FULL)
          console.log(
            `QoS ${qos}, ${some.length} × ${kind}: pauses of ${pauses[pauses.length >> 1]} ms at the median and ${pauses.at(-1)} ms at most; repeats ${repeats.join("")}`,
          );
        // On a busy test machine more than one command may be under way.
        expect(Math.max(...repeats), kind).toBeLessThanOrEqual(
          kind === "stop" || kind === "redeploy" ? 0 : IS_FULL ? 1 : 20,
        );
      }
    });
  },
);

test.each(["--watch", "deploy"])(
  "a counter on another peer loses and repeats nothing through edits of its neighbours, by %s",
  LONG,
  async (how) => {
    const mesh = meshIn({ "tally.mjs": TALLY });
    const isDeployed = how === "deploy";
    const write = (edition) => {
      const home = isDeployed ? { where: "home" } : {};
      const map = (from, expression) => ({
        use: "map",
        from,
        with: { expression },
        where: edition % 3 === 0 ? "home" : "far",
      });
      // Each edit restarts both neighbours. Some move them, and some put a node between.
      const between = edition % 4 === 1;
      const nodes = {
        tick: { use: "timer", with: { every: "20ms" }, ...home },
        before: map("tick", `value + 0 * ${edition}`),
        ...(between && { between: { from: "before" } }),
        tally: { use: "./tally.mjs", from: between ? "between" : "before", where: "far" },
        after: map("tally", `{ tick: value.value, count: value.count, edition: ${edition} }`),
        out: { use: "log-out", from: "after", ...home },
      };
      writeFileSync(join(mesh.cwd, "flow.json"), JSON.stringify({ nodes }));
    };
    write(0);
    const far = await mesh.peer(["--tag", "far", "--operators", "."]);
    const home = await (isDeployed
      ? mesh.peer(["--tag", "home", "--allow", "device:stdout"], far)
      : mesh.run(["flow.json", "--watch", "--tag", "home"], far));
    for (let edition = 0; edition <= (IS_FULL ? 100 : 3); edition++) {
      if (edition > 0) write(edition);
      if (isDeployed) await mesh.succeed(["deploy", "flow.json"], far);
      await eventually(() => expect(home.values().at(-1)?.edition).toBe(edition));
    }
    await end(home);
    const values = home.values();
    expect(values.map(({ tick, count }) => [tick + 1, count])).toEqual(
      upTo(values.length).map((number) => [number, number]),
    );
    expect(home.output.stderr + far.output.stderr).not.toContain("warning");
    if (IS_FULL) console.log(`${how}: ${values.length} objects through 100 edits`);
  },
);
