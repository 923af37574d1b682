import { column, type Model, type ModelNode } from "../model.ts";
import type { Demand } from "./demand.ts";
import { linkOf, type Machine, type Seat, type Site } from "./site.ts";

/** What an object's trip to a worker and back takes. */
export const HANDOVER_MS = 0.3;

// The state is one array, so that a search can save and restore it at once. The totals come first.
const [WORK_MS, LATE_MS, UTILIZATION, OVERLOAD, RESOURCE, LOAD, TOTALS] = [0, 1, 2, 3, 4, 5, 6];
// Then, for each machine: these, and when each of its spare cores is free.
const [MAIN_FREE, MAIN_SHARE, MAIN_TURN, WORKER_SHARE] = [0, 1, 2, 3];
const [SEND_FROM, SEND_FREE, SEND_SHARE, CORES_FREE] = [4, 5, 6, 7];
const MOST_SPARE_CORES = 64;

/**
 * The cost model of machines: it follows one object through a workflow whose nodes have seats.
 *
 * - Nodes take their turns in the order in which they would start if nothing held them up.
 * - A main thread makes one call at a time. A worker takes the spare core that is free first.
 * - A machine sends one result at a time, once for each reader on another machine, and the link adds its delay.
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
  /** By node, the readers that take its results as feedback, and come before it. */
  private readonly feedsBack: readonly number[][];
  private readonly mostUtilization: number;
  private readonly seats: Seat[] = [];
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
    this.feedsBack = nodes.map(() => []);
    for (const [node, { inputs, timedInputs }] of nodes.entries())
      for (const from of inputs) if (!timedInputs.includes(from)) this.feedsBack[from]?.push(node);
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

  /** The share of a machine's main thread that the nodes so far take. */
  mainShareOf(machine: number): number {
    return this.state[(this.offsets[machine] as number) + MAIN_SHARE] as number;
  }

  /** Starts afresh, with no node seated. */
  begin(demand: Demand, dueMs = Infinity): void {
    if (demand !== this.demand) this.sort(demand);
    this.demand = demand;
    this.dueMs = dueMs;
    this.state.fill(0);
  }

  /** Seats every node. */
  run(demand: Demand, seats: readonly Seat[], dueMs = Infinity): this {
    this.begin(demand, dueMs);
    for (const node of this.order) this.add(node, seats[node] as Seat);
    if (this.site.machines.length > 1) this.feedBack();
    return this;
  }

  /** When the next node would be done on a seat. */
  peek(node: number, seat: Seat): number {
    const at = this.offsets[seat.machine] as number;
    const ms = (this.demand as Demand).ms[node] as number;
    const readyMs = this.receive(node, seat, false);
    if (seat.thread === "apart") return readyMs + ms * seat.slowness;
    if (seat.thread === "main")
      return Math.max(readyMs, this.state[at + MAIN_FREE] as number) + ms * seat.slowness;
    return (
      Math.max(readyMs, this.state[this.freeCore(seat.machine)] as number) + ms * seat.slowness + HANDOVER_MS
    );
  }

  /** Seats the next node of `order`. */
  add(node: number, seat: Seat): void {
    const { state } = this;
    const demand = this.demand as Demand;
    const { machine, thread } = seat;
    const at = this.offsets[machine] as number;
    const ms = (demand.ms[node] as number) * seat.slowness;
    const perMs = (demand.hertz[node] as number) / 1_000;
    const isSensor = (this.nodes[node] as ModelNode).inputs.length === 0;
    let doneMs = isSensor ? 0 : this.receive(node, seat, true);
    this.seats[node] = seat;
    if (thread === "main") {
      const { room } = this.site.machines[machine] as Machine;
      this.use(at + MAIN_SHARE, (ms * perMs) / room.share);
      if (room.turnMs < Infinity) this.use(at + MAIN_TURN, ms / room.turnMs);
      if (!isSensor) doneMs = state[at + MAIN_FREE] = Math.max(doneMs, state[at + MAIN_FREE] as number) + ms;
    } else {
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
    const ruled = demand.resource[node] as number;
    const spent = Number.isNaN(ruled) ? ms : ruled;
    state[RESOURCE] = (state[RESOURCE] as number) + spent;
    state[LOAD] = (state[LOAD] as number) + spent * perMs;
    if (!this.isEnd[node]) return;
    state[WORK_MS] = Math.max(state[WORK_MS] as number, doneMs);
    state[LATE_MS] = (state[LATE_MS] as number) + Math.max(0, doneMs - this.dueMs);
  }

  /** When a node's inputs are all at its seat. */
  private receive(node: number, { machine, thread }: Seat, isFinal: boolean): number {
    const { state } = this;
    const { outBytes, outHertz } = this.demand as Demand;
    const waitMs = thread === "main" ? (this.site.machines[machine] as Machine).room.waitMs : 0;
    let readyMs = 0;
    for (const from of (this.nodes[node] as ModelNode).timedInputs) {
      const sender = this.seats[from] as Seat;
      let atMs = this.doneAtMs[from] as number;
      if (sender.machine !== machine) {
        const link = linkOf(this.site, sender.machine, machine);
        const at = this.offsets[sender.machine] as number;
        const sendingMs = link.msPerByte * (outBytes[from] as number);
        // What is ready before the machine's latest spell of sending began does not wait for that.
        const isEarlier = atMs + sendingMs <= (state[at + SEND_FROM] as number);
        if (isFinal && atMs >= (state[at + SEND_FREE] as number)) state[at + SEND_FROM] = atMs;
        atMs = (isEarlier ? atMs : Math.max(atMs, state[at + SEND_FREE] as number)) + sendingMs;
        if (isFinal && !isEarlier) state[at + SEND_FREE] = atMs;
        if (isFinal) this.use(at + SEND_SHARE, (sendingMs * (outHertz[from] as number)) / 1_000);
        atMs += link.ms + waitMs;
      } else if (waitMs > 0 && (sender.thread !== "main" || this.nodes[from]?.inputs.length === 0))
        atMs += waitMs;
      if (atMs > readyMs) readyMs = atMs;
    }
    return readyMs;
  }

  /** Feedback adds no delay, and yet takes its share of a link. */
  private feedBack(): void {
    const { outBytes, outHertz } = this.demand as Demand;
    for (let from = 0; from < this.feedsBack.length; from++) {
      for (const reader of this.feedsBack[from] as number[]) {
        const [sender, receiver] = [(this.seats[from] as Seat).machine, (this.seats[reader] as Seat).machine];
        if (sender === receiver) continue;
        const sendingMs = linkOf(this.site, sender, receiver).msPerByte * (outBytes[from] as number);
        this.use(
          (this.offsets[sender] as number) + SEND_SHARE,
          (sendingMs * (outHertz[from] as number)) / 1_000,
        );
      }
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
  private sort({ ms }: Demand): void {
    const { order, startsMs, nodes } = this;
    for (let node = 0; node < nodes.length; node++) {
      let startMs = 0;
      for (const from of (nodes[node] as ModelNode).timedInputs) {
        const isSensor = (nodes[from] as ModelNode).inputs.length === 0;
        if (!isSensor) startMs = Math.max(startMs, (startsMs[from] as number) + (ms[from] as number));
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
