// The course of a soak: rounds of faults, each of which is audited, with readings of memory between them.
import { setTimeout as sleep } from "node:timers/promises";
import { Auditor } from "./audit.mjs";
import { readingOf } from "./growth.mjs";

const FAULTS = ["kill", "leave", "freeze"];
export const KINDS = [...FAULTS, "displace", "redeploy"];

export class Rounds {
  faults = [];
  /** Of the elder when it has just lost the show's nodes, and of each peer that has just been started again. */
  readings = { elder: [], newcomer: [] };
  stopsMs = [];
  /** By peer id, as of its last reading. */
  processorSeconds = new Map();

  /** `tell` hears of each fault and each reading. */
  constructor(rig, tell) {
    Object.assign(this, { rig, tell, auditor: new Auditor(rig.venue) });
  }

  async run() {
    const { rig } = this;
    const endMs = performance.now() + 60_000 * rig.setting.minutes;
    while (performance.now() < endMs) await this.#round();
    await rig.stopSteady();
    for (const kind of FAULTS) await this.#suffer(kind, rig.elder);
  }

  async #round() {
    const { rig } = this;
    await this.#suffer("displace", rig.elder);
    await this.#read("elder", rig.elder);
    const withStop = rig.pick(FAULTS);
    for (let left = [...FAULTS, "redeploy"]; left.length > 0; ) {
      const kind = rig.pick(left);
      left = left.filter((other) => other !== kind);
      if (kind === withStop) await rig.deployInterval();
      const peer = kind === "redeploy" ? undefined : rig.victim();
      await this.#suffer(kind, peer, kind === withStop);
      if (kind === "kill" || kind === "leave") await this.#read("newcomer", peer);
    }
  }

  /** With `isStopping`, the fault strikes while `tutti stop` ends another workflow. */
  async #suffer(kind, peer, isStopping = false) {
    const { rig } = this;
    const [before, harmed] = [rig.nodes, peer ? rig.nodesOn(peer) : []];
    for (const venue of rig.venues) venue.play();
    await sleep(1_000 * (rig.setting.calm + rig.random()));
    const stopping = isStopping && rig.stopWorkflow("interval");
    if (stopping) await sleep(1_000 * rig.random());
    const began = new Date().toISOString();
    await rig[kind](peer);
    if (stopping) this.stopsMs.push(await stopping);
    await rig.recovery();
    const amiss = await Promise.all(rig.venues.map((venue) => venue.rest()));
    const { breaches, ...figures } = this.auditor.audit({ kind, harmed, before, after: rig.nodes });
    const fault = {
      began,
      kind,
      peer: peer?.name,
      harmed,
      ...figures,
      breaches: [...breaches, ...amiss.flat()],
    };
    this.faults.push(fault);
    this.tell({ fault });
  }

  async #read(who, peer) {
    const { rig, readings } = this;
    const takesSnapshot = who === "elder" && (readings.elder.length + 1) % rig.setting.snapshots === 0;
    const answer = await peer.measure(takesSnapshot ? `round-${readings.elder.length + 1}` : undefined);
    this.processorSeconds.set(peer.id, answer.processorSeconds);
    // A heap depends on the nodes that its peer runs, so only readings with none of the show's are alike.
    const isAlike = rig.nodesOn(peer).length === 0;
    const reading = readingOf(answer);
    if (who === "elder") reading["child processes"] = await rig.countDescendants();
    if (isAlike) readings[who].push(reading);
    this.tell({ who, isAlike, reading, answer });
    // Writing a snapshot freezes the peer.
    if (takesSnapshot) await rig.recovery();
  }
}
