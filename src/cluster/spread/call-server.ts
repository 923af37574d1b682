import { Deque } from "../../core/deque.ts";
import { andThen, type Eventually, guarded } from "../../core/eventually.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { copyPlain } from "../../core/plain-data.ts";
import type { Micros } from "../../core/time.ts";
import { Ports, portNamesOf } from "../../engine/channel/ports.ts";
import type { Environment } from "../../engine/task/environment.ts";
import type { Executor, ExecutorSetup } from "../../engine/task/executor.ts";
import { PASS_ON, retire } from "../../engine/task/executor.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import { CountingLog } from "../../engine/task/node-log.ts";
import { needsReopening } from "../../engine/task/params-change.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { type Parcel, packParcels } from "../channel/batch.ts";
import type { PackedOutcome } from "../run/messages.ts";
import { MOST_DEPTH } from "./spread-executor.ts";

const ANSWERS_KEPT = 8;

interface Outcome {
  readonly results: Parcel[];
  /** The port of each result. */
  readonly ports: string[];
  /** The reasons for which objects were dropped. */
  readonly drops: string[];
  busy: Micros;
}

export interface Request extends Parcel {
  /** A request that comes again while it waits is run once. */
  readonly id: string;
  readonly behavior: Behavior;
  answer(outcome: PackedOutcome): void;
}

/** Runs a stateless operator on single objects, or one copy of a parallel node on its jobs, for a node that another peer may own. */
export class CallServer {
  served = 0;
  readonly node: WorkflowNode;
  private readonly environment: Environment;
  private readonly executor: Executor;
  private readonly waiting = new Deque<Request>();
  private readonly running = new Deque<Request>();
  private readonly ids = new Set<string>();
  /** A copy's latest, by request. It may learn from each call, and so must not make one twice. */
  private readonly answers: Map<string, PackedOutcome> | undefined;
  private outcome = noOutcome();
  private behavior: Behavior | undefined;
  private opening: Eventually = undefined;
  private state: "ready" | "opening" | "closed" = "ready";
  private scheduled = false;
  private started = 0;

  constructor(node: WorkflowNode, environment: Environment, copy?: number) {
    this.answers = copy === undefined ? undefined : new Map();
    this.node = node;
    this.environment = environment;
    const log = new CountingLog(node.name, environment, (reason) => this.outcome.drops.push(reason));
    const setup: ExecutorSetup = {
      ...node,
      copy,
      routing: undefined,
      use: node.use,
      modulePath: node.modulePath,
      operator: (node.operator ?? PASS_ON) as ProcessorSpec,
      mode: environment.mode,
      workflow: environment.workflow,
      clock: environment.clock,
      log,
      ports: this.createPorts(portNamesOf(node)),
      onSettled: () => this.serveSoon(),
      onMeasured: (_value, _header, busy) => {
        this.outcome.busy = busy;
      },
      onTimerSet: () => {},
    };
    this.executor = environment.createExecutor?.(setup) ?? new LocalExecutor(setup);
    this.executor.measuresAll = true;
  }

  isWorkingOn(id: string): boolean {
    return this.state !== "closed" && this.ids.has(id);
  }

  /** Says whether it has taken the request. */
  offer(request: Request): boolean {
    if (this.state === "closed" || this.waiting.length >= 2 * MOST_DEPTH) return false;
    const answered = this.answers?.get(request.id);
    if (answered) {
      request.answer(answered);
      return true;
    }
    if (!this.ids.has(request.id)) this.waiting.push(request);
    this.ids.add(request.id);
    this.serveSoon();
    return true;
  }

  close(): Eventually {
    this.state = "closed";
    this.executor.abandon();
    return andThen(this.opening, () => this.attempt(() => retire(this.executor)));
  }

  private attempt(work: () => Eventually): Eventually {
    return guarded(work, (error) => this.environment.fail(error));
  }

  /** Progress leaves an executor after the results before it, so a count sent as progress marks each call's end. */
  private createPorts(names: readonly string[]): Ports {
    const ports = new Ports(names);
    const ignore = (): void => {};
    for (const name of names) {
      ports.named(name).connect({
        push: (value, header) => {
          this.outcome.results.push({ value, header });
          this.outcome.ports.push(name);
        },
        advance: name === names[0] ? (count) => this.answerUpTo(count) : ignore,
        rewind: ignore,
        end: ignore,
      });
    }
    return ports;
  }

  private answerUpTo(count: number): void {
    for (; this.served < count; this.served++) {
      const request = this.running.shift() as Request;
      const { results, ...rest } = this.outcome;
      this.outcome = { ...noOutcome(), busy: rest.busy };
      this.ids.delete(request.id);
      const outcome = { ...rest, batch: packParcels(results) };
      this.answers?.set(request.id, outcome);
      for (const id of [...(this.answers?.keys() ?? [])].slice(0, -ANSWERS_KEPT)) this.answers?.delete(id);
      request.answer(outcome);
    }
  }

  /** One call a turn, so that its result leaves, and pings are answered, before the next begins. */
  private serveSoon(): void {
    if (this.scheduled || this.waiting.length === 0) return;
    this.scheduled = true;
    this.environment.clock.defer(() => {
      this.scheduled = false;
      this.serveOne();
    });
  }

  private serveOne(): void {
    const { executor } = this;
    const request = this.waiting.at(0);
    if (!request || this.state !== "ready" || executor.full) return;
    if (request.behavior !== this.behavior) {
      if (executor.pending === 0) this.changeTo(request.behavior);
      return;
    }
    this.running.push(this.waiting.shift() as Request);
    // The owner may send a job again, so the state in it must not change. A thread is given a copy anyway.
    const sharesState = this.answers !== undefined && executor.local !== undefined;
    executor.push(sharesState ? copyPlain(request.value) : request.value, request.header);
    executor.advance(++this.started);
    this.serveSoon();
  }

  private changeTo(behavior: Behavior): void {
    const { executor, behavior: former } = this;
    const reopens = !former || needsReopening(this.node.operator, former.params, behavior.params);
    this.behavior = behavior;
    this.state = "opening";
    const change = (): Eventually =>
      reopens
        ? andThen(former && executor.close(), () => executor.open(behavior.params))
        : executor.adjust(behavior.params);
    this.opening = this.attempt(() =>
      andThen(change(), () => {
        if (this.state === "opening") this.state = "ready";
        this.serveSoon();
      }),
    );
  }
}

function noOutcome(): Outcome {
  return { results: [], ports: [], drops: [], busy: 0 };
}
