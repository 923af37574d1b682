import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { wholeJsonLines } from "./support/command.ts";
import { end, eventually, meshIn, TALLY } from "./support/mesh.ts";
import { lacksNamespaces, makeHosts } from "./support/namespaces.ts";

const SKEW = `const skewMs = Number(process.env.SKEW_MS);
const { now } = Date;
Date.now = () => now() + skewMs;
Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + skewMs });`;

/** Three stateful nodes and a fusion. The promise lasts for `hold`, which a busy test machine must not outlast. */
function flowWith(edge) {
  const worker = { where: "worker", routing: { scheme: "pinned", hold: "2min" } };
  const tally = (from) => ({ use: "./tally.mjs", from, ...worker });
  const nodes = {
    tick: { use: "timer", with: { every: "50ms" }, ...edge },
    left: tally("tick"),
    right: tally("tick"),
    both: { from: ["left", "right"], window: "1ms", wait: "2min", ...worker },
    last: tally("both"),
    out: { use: "log-out", from: "last", routing: worker.routing, ...edge },
  };
  return { nodes };
}

describe.skipIf(lacksNamespaces())("in network namespaces", () => {
  test("two live workflows lose and repeat nothing under partitions, loss, freezes and skew", async () => {
    const hosts = makeHosts(5);
    const mesh = meshIn({
      "ran.json": flowWith({}),
      "deployed.json": flowWith({ where: "edge" }),
      "tally.mjs": TALLY,
      "skew.cjs": SKEW,
    });
    const on = (index, skewMs) => ({
      wrapper: hosts[index].wrapper,
      env: { NODE_OPTIONS: "--require ./skew.cjs", SKEW_MS: String(skewMs) },
    });
    const seed = { address: `${hosts[0].address}:7400` };
    const listen = ["--listen", "0.0.0.0:7400"];
    const edge = await mesh.peer(
      [...listen, "--tag", "edge", "--allow", "device:stdout"],
      undefined,
      on(0, 0),
    );
    const workers = await Promise.all(
      [5_000, 0, -5_000].map(async (skewMs, index) => ({
        ...(await mesh.peer([...listen, "--tag", "worker", "--operators", "."], seed, on(index + 2, skewMs))),
        host: hosts[index + 2],
      })),
    );
    // It listens on loopback alone, as it does by default, and so is reached only over the links that it opens.
    const [run] = await Promise.all([
      mesh.run(["ran.json"], seed, on(1, -5_000)),
      mesh.succeed(["deploy", "deployed.json"], seed, on(1, 0)),
    ]);
    await eventually(async () => {
      const { peers } = JSON.parse((await mesh.succeed(["status", "--json"], seed, on(1, 0))).stdout);
      const offsets = peers.map(({ clockOffsetMs }) => Math.round(clockOffsetMs / 1_000) + 0);
      expect(offsets.sort((a, b) => a - b)).toEqual([-5, -5, 0, 0, 5]);
    });

    const outlets = [run, edge];
    const flowing = async () => {
      const since = Date.now();
      const isFresh = ({ output }, skewMs) =>
        JSON.parse(output.stdout.split("\n").at(-2)).time / 1_000 - skewMs > since;
      await eventually(() => expect([isFresh(run, -5_000), isFresh(edge, 0)]).toEqual([true, true]), 60_000);
    };
    const holderIn = (outlet) => workers.find(({ child }) => child.pid === outlet.values().at(-1).pid);
    const movedFrom = (outlet, { child }) =>
      eventually(() => expect(outlet.values().at(-1).pid).not.toBe(child.pid));
    await flowing();
    for (const host of hosts) host.lose(5);

    const cut = holderIn(run);
    cut.host.cutOff();
    await movedFrom(run, cut);
    cut.host.lose(5);
    await flowing();

    const frozen = holderIn(edge);
    frozen.child.kill("SIGSTOP");
    await movedFrom(edge, frozen);
    frozen.child.kill("SIGCONT");
    await flowing();

    for (const host of hosts.slice(0, 2)) host.cutOff();
    await sleep(3_500);
    for (const host of hosts.slice(0, 2)) host.lose(5);
    await flowing();

    await end(holderIn(run), "SIGKILL");
    await flowing();

    const { status, stderr } = await end(run, "SIGINT");
    expect(status, stderr).toBe(0);
    expect(run.values()).toHaveLength(Number(/^tick +(\d+)/m.exec(stderr)[1]));
    for (const outlet of outlets) {
      const { stdout, stderr } = outlet.output;
      const results = wholeJsonLines(stdout);
      const rows = results.map(
        ({
          value: {
            value: { left, right },
            count,
          },
        }) => [left.value + 1, left.count, count, right.count],
      );
      // Ticks that catch up after a stall may share a microsecond, and then the first of them is the nearest.
      const times = results.map(({ time }) => time);
      const due = times.map((time, index) => [...Array(3).fill(index + 1), times.indexOf(time) + 1]);
      expect(rows, stderr).toEqual(due);
    }
  }, 240_000);

  test("peers and visitors find each other by mDNS, and only if they ask to", async () => {
    const [first, second, third] = makeHosts(3);
    const mesh = meshIn();
    const listen = ["--listen", "0.0.0.0:7400"];
    await Promise.all([
      mesh.peer([...listen, "--mdns"], undefined, first),
      mesh.peer([...listen, "--mdns"], undefined, second),
      mesh.peer(listen, undefined, third),
    ]);
    await eventually(async () => {
      const { peers } = JSON.parse(
        (await mesh.succeed(["status", "--json", "--mdns"], undefined, third)).stdout,
      );
      expect(peers.map(({ address }) => address)).toEqual([
        `${first.address}:7400`,
        `${second.address}:7400`,
      ]);
    });
  });
});
