import { column, type Model, type ModelNode } from "../model.ts";
import type { Demand } from "./demand.ts";
import { type Link, linkOf, type Seat, type Site } from "./site.ts";

/** What an object's trip to a worker and back takes. */
const HANDOVER_MS = 0.3;

// The state is one array, so that a search can save and restore it at once. The totals come first.
const [WORK_MS, LATE_MS, UTILIZATION, OVERLOAD, RESOURCE, LOAD, TOTALS] = [0, 1, 2, 3, 4, 5, 6];
// Then, for each machine: these, and when each of its spare cores is free.
const [MAIN_FREE, MAIN_SHARE, MAIN_TURN, WORKER_SHARE] = [0, 1, 2, 3];
const [MAIN_MS, SEND_FROM, SEND_FREE, SEND_SHARE, CORES_FREE] = [4, 5, 6, 7, 8];
const MOST_SPARE_CORES = 64;
const NO_LINK: Link = { ms: 0, msPerByte: 0 };

function meanSlownessOf({ slowness, copies }: Seat): number {
  return copies ? copies.reduce((sum, copy) => sum + copy.slowness, 0) / copies.length : slowness;
}

/**
 * The cost model of machines: it follows one object through a workflow whose nodes have seats.
 *
 * - Nodes take their turns in the order in which they would start if nothing held them up.
 * - A main thread makes one call at a time. A worker takes the spare core that is free first.
 * - What comes to a main thread after a later object has entered waits for that object's calls there.
 * - A machine sends one result at a time, once for each reader on another machine, and the link adds its delay.
 * - A parallel node's copies are workers that share its calls evenly. A call to another machine goes there and back.
 * - Threads, spare cores and each machine's sending are also used for a share of their time, which is limited.
 */
export class Schedule {
  /** The nodes, in the order in which they are to be added. */
  readonly order: number[];
  /** From entering, by node. */
  readonly doneAtMs: number[];
  readonly state: Float64Array;
  private readonly nodes: readonly ModelNode[];
  private readonly site: Site;
  private readonly isEnd: readonly boolean[];
  private readonly offsets: number[] = [];
  private readonly spareCores: readonly number[];
  /** Each sender and reader of feedback. */
  private readonly feedback: readonly (readonly [number, number])[];
  private readonly mostUtilization: number;
  // The graph, the site and the demand again, in flat arrays, since a search spends most of its time here.
  private readonly inputs: Int32Array;
  private readonly firstInputs: Int32Array;
  private readonly isSensor: Uint8Array;
  private readonly links: Float64Array;
  private readonly waitsMs: Float64Array;
  private readonly shares: Float64Array;
  private readonly turnsMs: Float64Array;
  private readonly ms: Float64Array;
  private readonly hertz: Float64Array;
  private readonly outBytes: Float64Array;
  private readonly outHertz: Float64Array;
  private readonly resources: Float64Array;
  private readonly machineOf: Int32Array;
  /** Whether a node's result comes from a call on the main thread, which no other workflow can then get at first. */
  private readonly holdsMain: Uint8Array;
  private readonly startsMs: number[];
  private demand: Demand | undefined;
  private dueMs = Infinity;

  constructor(model: Model, site: Site, mostUtilization = 1) {
    const { nodes, ends } = model;
    this.nodes = nodes;
    this.site = site;
    this.mostUtilization = mostUtilization;
    const isEnd = nodes.map(() => false);
    for (const end of ends) isEnd[end] = true;
    this.isEnd = isEnd;
    this.order = nodes.map((_, node) => node);
    this.doneAtMs = column(nodes.length);
    this.startsMs = column(nodes.length);
    this.feedback = nodes.flatMap(({ inputs, timedInputs }, node) =>
      inputs.filter((from) => !timedInputs.includes(from)).map((from) => [from, node] as const),
    );
    this.inputs = Int32Array.from(nodes.flatMap(({ timedInputs }) => timedInputs));
    this.firstInputs = new Int32Array(nodes.length + 1);
    for (const [node, { timedInputs }] of nodes.entries())
      this.firstInputs[node + 1] = (this.firstInputs[node] as number) + timedInputs.length;
    this.isSensor = Uint8Array.from(nodes, ({ inputs }) => Number(inputs.length === 0));
    this.links = Float64Array.from(site.links.flat().flatMap(({ ms, msPerByte }) => [ms, msPerByte]));
    this.waitsMs = Float64Array.from(site.machines, ({ room }) => room.waitMs);
    this.shares = Float64Array.from(site.machines, ({ room }) => room.share);
    this.turnsMs = Float64Array.from(site.machines, ({ room }) => room.turnMs);
    this.machineOf = new Int32Array(nodes.length);
    this.holdsMain = new Uint8Array(nodes.length);
    this.ms = new Float64Array(nodes.length);
    this.hertz = new Float64Array(nodes.length);
    this.outBytes = new Float64Array(nodes.length);
    this.outHertz = new Float64Array(nodes.length);
    this.resources = new Float64Array(nodes.length);
    this.spareCores = site.machines.map(({ cores }) => Math.min(MOST_SPARE_CORES, Math.max(1, cores - 1)));
    let length = TOTALS;
    for (const spare of this.spareCores) {
      this.offsets.push(length);
      length += CORES_FREE + spare;
    }
    this.state = new Float64Array(length);
  }

  /** From entering to the last result. */
  get workMs(): number {
    return this.state[WORK_MS] as number;
  }

  /** How much later than they were due the ends are, in all. */
  get lateMs(): number {
    return this.state[LATE_MS] as number;
  }

  /** The share of its room that the busiest thread, set of cores or link takes. */
  get utilization(): number {
    return this.state[UTILIZATION] as number;
  }

  /** The sum of the relative misses of the limit on utilization. */
  get overload(): number {
    return this.state[OVERLOAD] as number;
  }

  get resource(): number {
    return this.state[RESOURCE] as number;
  }

  get load(): number {
    return this.state[LOAD] as number;
  }

  /** The share of a machine's main thread, or of its spare cores, that the nodes so far take. */
  shareOf(machine: number, thread: Seat["thread"]): number {
    if (thread === "apart") return 0;
    return this.state[
      (this.offsets[machine] as number) + (thread === "main" ? MAIN_SHARE : WORKER_SHARE)
    ] as number;
  }

  /** The share of its time that a machine spends sending, for the nodes so far. */
  sendingShareOf(machine: number): number {
    return this.state[(this.offsets[machine] as number) + SEND_SHARE] as number;
  }

  /** Starts afresh, with no node seated. */
  begin(demand: Demand, dueMs = Infinity): void {
    if (demand !== this.demand) {
      this.ms.set(demand.ms);
      this.hertz.set(demand.hertz);
      this.outBytes.set(demand.outBytes);
      this.outHertz.set(demand.outHertz);
      this.resources.set(demand.resource);
      this.sort();
    }
    this.demand = demand;
    this.dueMs = dueMs;
    this.state.fill(0);
  }

  /** Seats every node. */
  run(demand: Demand, seats: readonly Seat[], dueMs = Infinity): this {
    this.begin(demand, dueMs);
    const { order } = this;
    for (let turn = 0; turn < order.length; turn++)
      this.add(order[turn] as number, seats[order[turn] as number] as Seat);
    if (this.site.machines.length > 1) this.feedBack();
    return this;
  }

  /** When the next node would be done on a seat. */
  peek(node: number, seat: Seat): number {
    const at = this.offsets[seat.machine] as number;
    const ms = this.ms[node] as number;
    const readyMs = this.receive(node, seat, false);
    if (seat.copies) return readyMs + this.shareOut(node, seat, false);
    if (seat.thread === "apart") return readyMs + ms * seat.slowness;
    if (seat.thread === "main") return this.turnAt(at, node, readyMs) + ms * seat.slowness;
    return (
      Math.max(readyMs, this.state[this.freeCore(seat.machine)] as number) + ms * seat.slowness + HANDOVER_MS
    );
  }

  /** Seats the next node of `order`. */
  add(node: number, seat: Seat): void {
    const { state } = this;
    const { machine, thread } = seat;
    const at = this.offsets[machine] as number;
    const ms = (this.ms[node] as number) * seat.slowness;
    const perMs = (this.hertz[node] as number) / 1_000;
    const isSensor = this.isSensor[node] === 1;
    let doneMs = isSensor ? 0 : this.receive(node, seat, true);
    this.machineOf[node] = machine;
    this.holdsMain[node] = thread === "main" && !isSensor ? 1 : 0;
    if (thread === "main") {
      const turnMs = this.turnsMs[machine] as number;
      this.use(at + MAIN_SHARE, (ms * perMs) / (this.shares[machine] as number));
      if (turnMs < Infinity) this.use(at + MAIN_TURN, ms / turnMs);
      if (!isSensor) doneMs = state[at + MAIN_FREE] = this.turnAt(at, node, doneMs) + ms;
      if (!isSensor) state[at + MAIN_MS] = (state[at + MAIN_MS] as number) + ms;
    } else if (seat.copies) doneMs += this.shareOut(node, seat, true);
    else {
      this.note(0, (ms * perMs) / seat.width);
      if (thread === "worker")
        this.use(at + WORKER_SHARE, (ms * perMs) / (this.spareCores[machine] as number));
      if (thread === "worker" && !isSensor) {
        const core = this.freeCore(machine);
        state[core] = Math.max(doneMs, state[core] as number) + ms;
        doneMs = (state[core] as number) + HANDOVER_MS;
      } else if (!isSensor) doneMs += ms;
    }
    this.doneAtMs[node] = doneMs;
    const ruled = this.resources[node] as number;
    const spent = Number.isNaN(ruled) ? (this.ms[node] as number) * meanSlownessOf(seat) : ruled;
    state[RESOURCE] = (state[RESOURCE] as number) + spent;
    state[LOAD] = (state[LOAD] as number) + spent * perMs;
    if (!this.isEnd[node]) return;
    state[WORK_MS] = Math.max(state[WORK_MS] as number, doneMs);
    state[LATE_MS] = (state[LATE_MS] as number) + Math.max(0, doneMs - this.dueMs);
  }

  /** How long a call takes on the slowest of a parallel node's copies. */
  private shareOut(node: number, { machine: owner, copies = [] }: Seat, isFinal: boolean): number {
    const { offsets, site } = this;
    const callsPerMs = (this.hertz[node] as number) / 1_000 / copies.length;
    const resultsPerMs = (this.outHertz[node] as number) / 1_000 / copies.length;
    let inBytes = 0;
    for (const from of (this.nodes[node] as ModelNode).inputs) inBytes += this.outBytes[from] as number;
    let longestMs = 0;
    for (const { machine, slowness } of copies) {
      const ms = (this.ms[node] as number) * slowness;
      const [there, back] =
        machine === owner ? [NO_LINK, NO_LINK] : [linkOf(site, owner, machine), linkOf(site, machine, owner)];
      const [callMs, resultMs] = [
        there.msPerByte * inBytes,
        back.msPerByte * (this.outBytes[node] as number),
      ];
      longestMs = Math.max(longestMs, callMs + there.ms + ms + HANDOVER_MS + resultMs + back.ms);
      if (!isFinal) continue;
      this.note(0, ms * callsPerMs);
      this.use(
        (offsets[machine] as number) + WORKER_SHARE,
        (ms * callsPerMs) / (this.spareCores[machine] as number),
      );
      this.use((offsets[owner] as number) + SEND_SHARE, callMs * callsPerMs);
      this.use((offsets[machine] as number) + SEND_SHARE, resultMs * resultsPerMs);
    }
    return longestMs;
  }

  /** When a node that is ready gets the main thread of the machine whose state is `at`. */
  private turnAt(at: number, node: number, readyMs: number): number {
    const freeMs = this.state[at + MAIN_FREE] as number;
    if (readyMs <= freeMs) return freeMs;
    const periodMs = 1_000 / (this.hertz[node] as number);
    if (readyMs < periodMs) return readyMs;
    return readyMs + Math.max(0, (this.state[at + MAIN_MS] as number) - (readyMs % periodMs));
  }

  /** When a node's inputs are all at its seat. */
  private receive(node: number, { machine, thread }: Seat, isFinal: boolean): number {
    const { state, machineOf, doneAtMs, inputs, links } = this;
    const waitMs = thread === "main" ? (this.waitsMs[machine] as number) : 0;
    let readyMs = 0;
    for (let edge = this.firstInputs[node] as number; edge < (this.firstInputs[node + 1] as number); edge++) {
      const from = inputs[edge] as number;
      const sender = machineOf[from] as number;
      let atMs = doneAtMs[from] as number;
      if (sender !== machine) {
        const link = 2 * (sender * this.waitsMs.length + machine);
        const at = this.offsets[sender] as number;
        const sendingMs = (links[link + 1] as number) * (this.outBytes[from] as number);
        // What is ready before the machine's latest spell of sending began does not wait for that.
        const isEarlier = atMs + sendingMs <= (state[at + SEND_FROM] as number);
        if (isFinal && atMs >= (state[at + SEND_FREE] as number)) state[at + SEND_FROM] = atMs;
        atMs = (isEarlier ? atMs : Math.max(atMs, state[at + SEND_FREE] as number)) + sendingMs;
        if (isFinal && !isEarlier) state[at + SEND_FREE] = atMs;
        if (isFinal) this.use(at + SEND_SHARE, (sendingMs * (this.outHertz[from] as number)) / 1_000);
        atMs += (links[link] as number) + waitMs;
      } else if (waitMs > 0 && !this.holdsMain[from]) atMs += waitMs;
      if (atMs > readyMs) readyMs = atMs;
    }
    return readyMs;
  }

  /** Feedback adds no delay, and yet takes its share of a link. */
  private feedBack(): void {
    for (const [from, reader] of this.feedback) {
      const [sender, receiver] = [this.machineOf[from] as number, this.machineOf[reader] as number];
      const bytesPerMs = ((this.outBytes[from] as number) * (this.outHertz[from] as number)) / 1_000;
      if (sender !== receiver)
        this.use(
          (this.offsets[sender] as number) + SEND_SHARE,
          linkOf(this.site, sender, receiver).msPerByte * bytesPerMs,
        );
    }
  }

  private freeCore(machine: number): number {
    const first = (this.offsets[machine] as number) + CORES_FREE;
    let best = first;
    for (let core = first + 1; core < first + (this.spareCores[machine] as number); core++)
      if ((this.state[core] as number) < (this.state[best] as number)) best = core;
    return best;
  }

  private use(slot: number, share: number): void {
    const before = this.state[slot] as number;
    this.state[slot] = before + share;
    this.note(before, before + share);
  }

  private note(before: number, after: number): void {
    const { state, mostUtilization: most } = this;
    if (after > (state[UTILIZATION] as number)) state[UTILIZATION] = after;
    if (after > most) state[OVERLOAD] = (state[OVERLOAD] as number) + (after - Math.max(before, most)) / most;
  }

  /** By insertion, since one demand's order is nearly that of the one before. */
  private sort(): void {
    const { order, startsMs, nodes, ms } = this;
    for (let node = 0; node < nodes.length; node++) {
      let startMs = 0;
      for (const from of (nodes[node] as ModelNode).timedInputs) {
        if (!this.isSensor[from])
          startMs = Math.max(startMs, (startsMs[from] as number) + (ms[from] as number));
      }
      startsMs[node] = startMs;
    }
    for (let next = 1; next < order.length; next++) {
      const node = order[next] as number;
      const startMs = startsMs[node] as number;
      let place = next;
      for (; place > 0; place--) {
        const other = order[place - 1] as number;
        const otherMs = startsMs[other] as number;
        if (otherMs < startMs || (otherMs === startMs && other < node)) break;
        order[place] = other;
      }
      order[place] = node;
    }
  }
}
