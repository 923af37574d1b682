// Holds what reached the devices against the promise of docs/routing.md.
import { longestGapMs, takenOf } from "../mesh/sacn-receiver.mjs";
import { auditCounts } from "./room.mjs";
import { CUES } from "./show.mjs";

/** By topic, the actuator that publishes it. */
const ACTUATORS = { count: "counter", pyro: "pyro", tick: "ticks", cue: "called" };
const CRASHES = ["kill", "freeze", "displace"];

const isTakenGo = ({ control, taken }) => control === "go" && taken === true;
const isDoubtfulGo = ({ control, taken }) => control === "go" && taken === undefined;

/** What each counter should have been given. Its results may be ahead of no list but that of the presses. */
function inputsOf({ presses, heard }) {
  const upToNewest = (results, valueAt) =>
    Array.from({ length: results.reduce((most, { count }) => Math.max(most, count), 0) }, (_, index) =>
      valueAt(index),
    );
  return {
    count: presses,
    pyro: presses,
    tick: upToNewest(heard.tick, (index) => index),
    cue: upToNewest(heard.cue, (index) => `cue ${(index % CUES) + 1}`),
  };
}

/** Packets from a sender after a later one has begun. Each owner sends from a port of its own. */
function stalePackets(packets) {
  const ports = [...new Set(packets.map(({ port }) => port))];
  let newest = 0;
  return packets.filter(({ port }) => {
    newest = Math.max(newest, ports.indexOf(port));
    return ports.indexOf(port) < newest;
  });
}

/** Audits one fault after another. Each takes in all that has come since the one before. */
export class Auditor {
  #sinceMs = 0;
  #inputsSeen = 0;
  #cuesSeen = 0;

  constructor(venue) {
    this.venue = venue;
  }

  /**
   * `harmed` names the nodes that were on the fault's peer, and `before` and `after` are all nodes as `status` gave them.
   * Gives figures, and `breaches` in words.
   */
  audit({ kind, harmed, before, after }) {
    const { heard, packets } = this.venue;
    const [sinceMs, breaches] = [this.#sinceMs, []];
    this.#sinceMs = performance.now();
    const isNew = ({ atMs }) => atMs > sinceMs;
    const withLead = (arrivals) =>
      arrivals.slice(
        Math.max(
          0,
          arrivals.findLastIndex((each) => !isNew(each)),
        ),
      );
    const hasCrashed = (node) => CRASHES.includes(kind) && harmed.includes(node);
    const allow = (what, count, most) => {
      if (count > most) breaches.push(`${count} ${what}, where the promise allows ${most}`);
      return count;
    };

    const figures = { repeated: 0, writtenOff: 0 };
    for (const [topic, inputs] of Object.entries(inputsOf(this.venue))) {
      const node = ACTUATORS[topic];
      const audit = auditCounts(heard[topic], inputs);
      const [repeated, skipped, wrong] = [audit.repeated, audit.skipped, audit.wrong].map(
        (all) => all.filter(isNew).length,
      );
      // What a crash may cost must also have been counted.
      const counted = (count = 0) => (hasCrashed(node) ? count : 0);
      const isAtMostOnce = topic === "pyro";
      allow(`wrong from ${node}`, wrong, 0);
      figures.repeated += allow(
        `repeated by ${node}`,
        repeated,
        isAtMostOnce ? 0 : counted(after[node].doubtful),
      );
      figures.writtenOff += allow(
        `left out by ${node}`,
        skipped,
        isAtMostOnce ? counted(after[node].lost.crash) : 0,
      );
    }

    const { taken, doubtful, played } = this.#newGos();
    allow("cues played with no GO", played - taken - doubtful, 0);
    // A panel answers a GO before a second peer has it, so one may go with its peer.
    figures.missedGos = Math.max(
      0,
      allow("GOs taken and not played", taken - played, Number(hasCrashed("desk"))),
    );

    const hasMoved = (node) => after[node].moves > before[node].moves;
    const hasNewGap = (node) => after[node].gaps.at(-1)?.to > (before[node].gaps.at(-1)?.to ?? 0);
    for (const node of ["camera", "desk"].filter((each) => hasCrashed(each) && hasMoved(each))) {
      if (!hasNewGap(node)) breaches.push(`the gap in ${node} is not reported`);
    }

    const lights = withLead(packets);
    allow("further sACN sources", lights.filter(({ cid }) => cid !== packets[0].cid).length, 0);
    allow("sACN packets from a former owner", stalePackets(lights).length, Number(hasCrashed("lights")));
    return {
      ...figures,
      lightsGapMs: longestGapMs(takenOf(lights)),
      ticksGapMs: longestGapMs(withLead(heard.tick)),
      peopleGapMs: longestGapMs(withLead(heard.people)),
      breaches,
    };
  }

  #newGos() {
    const { phone, heard } = this.venue;
    const inputs = phone.inputs.slice(this.#inputsSeen);
    const played = heard.cue.reduce((most, { count }) => Math.max(most, count), 0) - this.#cuesSeen;
    this.#inputsSeen += inputs.length;
    this.#cuesSeen += played;
    return { taken: inputs.filter(isTakenGo).length, doubtful: inputs.filter(isDoubtfulGo).length, played };
  }
}
