import type { Cancel } from "../../core/clock.ts";
import { pick, type Random, randomInteger } from "../../core/random.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";

export interface Victim {
  readonly peer: SimulatedPeer;
  /** Hands its work over. */
  leave(): Promise<void>;
}

export interface Scene {
  readonly network: SimulatedNetwork;
  /** Those that own a node now, and have no sensor or actuator, which the promise needs to stay up. */
  expendableOwners(): Victim[];
  /** Starts a peer that fits every other node. */
  join(): void;
  note(line: string): void;
}

type Fault = (
  scene: Scene,
  random: Random,
  span: Micros,
) => { readonly what: string; readonly heal?: Cancel };

function alive({ network }: Scene): SimulatedPeer[] {
  return network.peers.filter((peer) => peer.alive);
}

function crash(scene: Scene, victims: readonly Victim[]): ReturnType<Fault> {
  for (const victim of victims) {
    victim.peer.crash();
    scene.join();
  }
  return { what: `crash ${victims.map(({ peer }) => peer.id).join(" ")}` };
}

const FAULTS: Readonly<Record<string, Fault>> = {
  crash: (scene, random) => crash(scene, [pick(random, scene.expendableOwners())].filter(Boolean)),
  crashAll: (scene) => crash(scene, scene.expendableOwners()),
  leave(scene, random) {
    const leaver = pick(random, scene.expendableOwners());
    void leaver?.leave().then(() => leaver.peer.crash());
    scene.join();
    return { what: `leave ${leaver?.peer.id}` };
  },
  freeze(scene, random, span) {
    const victim = pick(random, alive(scene));
    victim.freeze(span);
    return { what: `freeze ${victim.id}` };
  },
  partition(scene, random) {
    const side = alive(scene).filter(() => random() < 0.4);
    return {
      what: `partition ${side.map(({ id }) => id).join(" ")}`,
      heal: scene.network.partition(side),
    };
  },
  cut(scene, random) {
    const [from, to] = [pick(random, alive(scene)), pick(random, alive(scene))];
    return { what: `cut ${from.id} to ${to.id}`, heal: scene.network.cut(from, to) };
  },
  lose(scene, random) {
    const percent = randomInteger(random, 1, 30);
    return { what: `lose ${percent}%`, heal: scene.network.lose(percent / 100) };
  },
  delay(scene, random) {
    const extra = randomInteger(random, 1, 300) * MILLISECOND;
    return { what: `delay by up to ${formatDuration(extra)}`, heal: scene.network.delay(extra) };
  },
};

/** Faults that start within `period`, may overlap, and are each over in three seconds. */
export function scheduleFaults(scene: Scene, random: Random, period: Micros): void {
  const { clock } = scene.network;
  for (let left = randomInteger(random, 2, 6); left > 0; left--) {
    const fault = FAULTS[pick(random, ["crash", ...Object.keys(FAULTS)])] as Fault;
    const span = randomInteger(random, 100 * MILLISECOND, 3 * SECOND);
    clock.at(clock.now() + random() * period, () => {
      const { what, heal } = fault(scene, random, span);
      scene.note(`${what}${heal || what.startsWith("freeze") ? ` for ${formatDuration(span)}` : ""}`);
      if (heal) clock.at(clock.now() + span, heal);
    });
  }
}
