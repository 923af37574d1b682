import type { Grid } from "../../cluster/dans/grid.ts";
import { DansHost } from "../../cluster/dans/host.ts";
import { DansInstance } from "../../cluster/dans/instance.ts";
import { dansOptions } from "../../cluster/dans/peer.ts";
import type { DansObject, DansRoute, Distances } from "../../cluster/dans/protocol.ts";
import { DansSender } from "../../cluster/dans/sender.ts";
import { cellAround, cellKey, positionOf } from "../../cluster/directory/grid.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { SimulatedPeer } from "../peer.ts";
import { ExhaustiveSender } from "./exhaustive.ts";
import type { Setting, Tally } from "./setting.ts";

const POOL = "fusion";
/** The paper keeps its grid 16 × 16 whatever the pool's size, to try sparse and crowded cells. */
const GRID_LEVEL = 4;
/** Each pair has a key of its own, so pairs may overlap in time without meeting. */
const PAIR_PERIOD = 2 * SECOND;

interface Half extends DansObject {
  readonly pair: number;
}

interface Result {
  readonly type: "result";
  readonly pair: number;
}

type Source = (input: number, object: Half) => void;

/** Runs EXH, Basic or TTL. Each pair comes from two nodes picked afresh, unless the instance is to be reused. */
export function runPublished(setting: Setting, onPair: () => void): Tally {
  const { cell, network, pool } = setting;
  const route: DansRoute = {
    ...dansOptions(cell.options),
    id: POOL,
    scheme: cell.scheme === "dans-basic" ? "dans-basic" : "dans-ttl",
    inputs: 2,
    window: cell.window,
    sendersClocks: true,
  };
  const completedAt: Micros[] = [];
  const arrivals: Tally["arrivals"][number][] = [];
  const actuator = setting.anyOther();
  actuator.handle<Result>("result", ({ pair }) =>
    arrivals.push({ pair, delay: network.clock.now() - (completedAt[pair] as Micros) }),
  );
  for (const peer of pool) {
    peer.provide(cellKey(POOL, cellAround(positionOf(POOL, peer.id), 2 * GRID_LEVEL)));
    new DansInstance<Half>(new DansHost(peer, trueDistances(setting, peer)), route, ([first]) =>
      peer.send<Result>(actuator.id, { type: "result", pair: (first as Half).pair }, "data"),
    );
  }
  while (network.clock.step());

  setting.startCounting();
  const sources = new Map<SimulatedPeer, Source>();
  const sourceOn = cell.scheme === "exh" ? exhaustiveSources(setting, route) : dansSources(setting, route);
  for (let pair = 0; pair < cell.pairs; pair++) {
    const start = network.clock.now();
    const offsets = setting.pairOffsets();
    completedAt.push(start + Math.max(...offsets));
    for (const [input, offset] of offsets.entries()) {
      const peer = route.reuse ? (setting.others[input] as SimulatedPeer) : setting.anyOther();
      const source = sources.get(peer) ?? sourceOn(peer);
      sources.set(peer, source);
      network.clock.at(start + offset, () =>
        source(input, { pair, header: { time: peer.clock.now(), key: `${pair}` } }),
      );
    }
    network.clock.advanceTo(start + PAIR_PERIOD);
    onPair();
  }
  while (network.clock.step());
  return { arrivals, messages: setting.counted() };
}

function exhaustiveSources({ network }: Setting, route: DansRoute): (peer: SimulatedPeer) => Source {
  const everyone = network.peers.map(({ id }) => id);
  return (peer) => {
    const sender = new ExhaustiveSender(peer, route, everyone, network.topology.longestDelay);
    return (input, object) => sender.send(input, object);
  };
}

function dansSources(setting: Setting, route: DansRoute): (peer: SimulatedPeer) => Source {
  return (peer) => {
    const host = new DansHost(peer, trueDistances(setting, peer));
    const grid: Grid = {
      levels: () => [GRID_LEVEL],
      poolSize: () => setting.pool.length,
      find: (cell, found) => peer.find(cellKey(POOL, cell), found),
      whenReady: (callback) => callback(),
      close: () => {},
    };
    // A loss shows as a pair that never reaches the actuator.
    const senders = [0, 1].map((input) => new DansSender(host, route, input, grid, () => {}));
    return (input, object) => senders[input]?.send(object);
  };
}

function trueDistances({ network, pool }: Setting, from: SimulatedPeer): Distances {
  const delayTo = (peer: SimulatedPeer | undefined): Micros =>
    peer && peer !== from ? network.topology.delay(from.machine.index, peer.machine.index) : 0;
  return {
    longest: () => network.topology.longestDelay,
    to: (id) => delayTo(network.peer(id)),
    shareWithin: (limit) => pool.filter((peer) => delayTo(peer) <= limit).length / pool.length,
  };
}
