import type { Eventually } from "../../core/eventually.ts";
import { hashText } from "../../core/hash.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Decision, Decisions } from "../../engine/run/run-state.ts";
import { DelegatingExecutor } from "../../engine/task/delegating-executor.ts";
import type { Executor, ExecutorSetup } from "../../engine/task/executor.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import type { LostOwner, LostOwners } from "../election/lost-owners.ts";
import { shortId } from "../substrate.ts";
import type { SharedVersion } from "./deployment.ts";
import type { RunContext } from "./run-context.ts";

/** The wait that lets the news of a trial leave this process before the operator is called. */
const TIME_TO_TELL = 2 * MILLISECOND;
const CLOCK_ERROR = 20 * MILLISECOND;
const READING_AGAIN = 10 * SECOND;
/** A node that is merely slow must not keep the others waiting for their trials. */
const LONGEST_TURN = 100 * MILLISECOND;

/**
 * Keeps a node from taking down one peer after another, as by a crash in native code, which no thread holds in.
 *
 * A peer that takes a module over from a lost owner gives it the objects that the lost owner had, and one of those
 * may have been the cause. So it tells the other peers before it makes those calls, and again after them. If it is
 * lost in between, the node is a suspect, and its next owner makes those calls in a process of its own. If that
 * fails too, the node has taken two owners down, and stays in such a process. Otherwise the losses were chance.
 */
export class Quarantine {
  private readonly context: RunContext;
  private readonly broadcast: () => void;
  private readonly lostOwners: LostOwners;
  /** Each loss is held against a node's first executor after it, and no later one. */
  private readonly tried = new WeakSet<LostOwner>();
  /** Trials take turns, so that a crash falls in one node's alone. The first is under way. */
  private readonly turns: (() => void)[] = [];

  /** `broadcast` tells the other peers of the run state at once. */
  constructor(context: RunContext, lostOwners: LostOwners, broadcast: () => void) {
    this.lostOwners = lostOwners;
    this.context = context;
    this.broadcast = broadcast;
  }

  /** Gives the executor of a node that this peer has been given under `epoch`. */
  admit(setup: ExecutorSetup, epoch: number, create: CreateExecutor): Executor | undefined {
    const { name } = setup;
    const { state, self, run, graph } = this.context;
    const node = graph.find(name);
    // An edit opens its operators before its version is the run's, and a changed one starts with a clean record.
    if (setup.modulePath === undefined || !node || node.operator !== setup.operator) {
      if (state.get("trial", name)?.value.confirmed) setup.log.setFault?.(undefined, undefined);
      return create(setup);
    }
    const operator = hashText((run.version as SharedVersion).moduleOf?.(node) ?? "");
    const earlier = state.get("trial", name);
    const last = this.lostOwners.of(name);
    const lost = last && last.peer !== self && !this.tried.has(last) ? last : undefined;
    if (lost) this.tried.add(lost);
    const lostAt = lost?.at ?? setup.clock.now();
    const isSuspect = earlier?.value.isUnderWay && earlier.value.operator === operator;
    if (isSuspect && (earlier.value.epoch !== epoch || earlier.value.confirmed))
      return this.isolate(setup, create, lostAt, earlier, epoch);
    if (!lost) return create(setup);
    const trial = { epoch, operator, lostOwner: lost.peer };
    return new ExecutorOnTrial(setup, create, lostAt, (begin) => this.takeTurn(name, trial, begin));
  }

  private announce(node: string, trial: Decisions["trial"]): void {
    this.context.state.decide("trial", trial, 0, node);
    this.broadcast();
  }

  private takeTurn(
    node: string,
    trial: Omit<Decisions["trial"], "isUnderWay">,
    begin: Parameters<Trial>[0],
  ): void {
    const { state, clock } = this.context;
    const announce = (isUnderWay: boolean): void => {
      // An owner that wakes from a freeze must not speak for its successor.
      if (state.ownerOf(node)?.epoch === trial.epoch) this.announce(node, { ...trial, isUnderWay });
    };
    const endTurn = (): void => {
      if (this.turns[0] !== turn) return;
      this.turns.shift();
      this.turns[0]?.();
    };
    const turn = (): void => {
      announce(true);
      const cancel = clock.at(clock.now() + LONGEST_TURN, endTurn);
      clock.at(clock.now() + TIME_TO_TELL, () =>
        begin(() => {
          announce(false);
          cancel();
          endTurn();
        }),
      );
    };
    if (this.turns.push(turn) === 1) turn();
  }

  /** Runs a suspect in a process of its own, where it either fails again or clears its name. */
  private isolate(
    setup: ExecutorSetup,
    create: CreateExecutor,
    lostAt: Micros,
    { value: trial, by }: Decision<"trial">,
    epoch: number,
  ): Executor {
    const { name, log: own } = setup;
    const { clock, run } = this.context;
    const owners = [trial.lostOwner, trial.confirmed ?? by];
    const reason = `It is quarantined in a process of its own, since it took down two peers, ${owners.map(shortId).join(" and ")}.`;
    let isConfirmed = false;
    const confirm = (): void => {
      isConfirmed = true;
      own.warn(reason);
      own.setFault?.("quarantined", reason);
      this.announce(name, { ...trial, confirmed: owners[1] });
    };
    if (trial.confirmed) confirm();
    const log: NodeLog = {
      note: (message) => own.note(message),
      warn: (message) => own.warn(message),
      drop: (why, message) => own.drop(why, message),
      setStatus: (status) => own.setStatus(status),
      fail: (error) => own.fail(error),
      setFault: (status, fault) => {
        if (status === "set aside" && !isConfirmed) confirm();
        if (isConfirmed) own.setFault?.("quarantined", [reason, fault].filter(Boolean).join(" "));
        else own.setFault?.(status, fault);
      },
    };
    const clear = (): void => {
      if (isConfirmed) return;
      this.announce(name, { ...trial, isUnderWay: false });
      // It starts again beside the workflow's other modules, whose variables it may share.
      run.vacate(name, epoch);
    };
    const apart = { ...setup, log, inOwnProcess: true };
    return new ExecutorOnTrial(
      apart,
      create,
      lostAt,
      (begin) => begin(() => {}),
      () => clock.defer(clear),
    );
  }
}

type CreateExecutor = (setup: ExecutorSetup) => Executor | undefined;

/** Calls `begin` once the other peers have been told of a trial. `begin` is given what ends it. */
type Trial = (begin: (end: () => void) => void) => void;

/** Makes a trial of the opening, of the first call, and of the calls for objects that the lost owner may have had. */
class ExecutorOnTrial extends DelegatingExecutor {
  protected readonly inner: Executor;
  private readonly setup: ExecutorSetup;
  private readonly trial: Trial;
  private readonly lostAt: Micros;
  /** What waits for its trial to begin. */
  private waiting: (() => void)[] | undefined;
  private endTrial: (() => void) | undefined;
  /** Called once, when all the objects that may have been the cause are through. */
  private onPassed: (() => void) | undefined;
  private hasOpened = false;
  private hasCalled = false;

  constructor(
    setup: ExecutorSetup,
    create: CreateExecutor,
    lostAt: Micros,
    trial: Trial,
    onPassed?: () => void,
  ) {
    super();
    const onSettled = (): void => {
      setup.onSettled();
      this.endWhenIdle();
    };
    this.inner = create({ ...setup, onSettled }) ?? new LocalExecutor({ ...setup, onSettled });
    this.setup = setup;
    this.trial = trial;
    this.onPassed = onPassed;
    this.lostAt = lostAt;
  }

  override get full(): boolean {
    return this.waiting !== undefined || this.inner.full;
  }

  override get pending(): number {
    return this.inner.pending + (this.waiting ? 1 : 0);
  }

  override open(params: Params): Eventually {
    if (this.hasOpened) return this.inner.open(params);
    this.hasOpened = true;
    // An operator that fails to open has harmed no peer.
    return new Promise<() => void>(this.trial).then(async (end) => {
      try {
        await this.inner.open(params);
      } finally {
        end();
      }
    });
  }

  override push(value: unknown, header: Header): void {
    const isSuspect = !this.hasCalled || this.mayHaveReachedLostOwner(header);
    this.hasCalled = true;
    if (!isSuspect && this.inner.pending === 0) {
      this.conclude();
      this.onPassed?.();
      this.onPassed = undefined;
    }
    if (!isSuspect || this.endTrial) {
      this.inner.push(value, header);
      return;
    }
    const waiting = [() => this.inner.push(value, header)];
    this.waiting = waiting;
    this.trial((end) => {
      this.endTrial = end;
      this.waiting = undefined;
      for (const work of waiting) work();
      this.setup.onSettled();
      this.endWhenIdle();
    });
  }

  override advance(time: Micros): void {
    this.inOrder(() => this.inner.advance(time));
  }

  override rewind(time: Micros): void {
    this.inOrder(() => this.inner.rewind(time));
  }

  override end(): void {
    this.inOrder(() => this.inner.end());
  }

  override abandon(): number {
    const waited = this.waiting?.splice(0).length ? 1 : 0;
    this.waiting = undefined;
    this.conclude();
    return waited + this.inner.abandon();
  }

  private mayHaveReachedLostOwner({ time, enteredAt }: Header): boolean {
    const age = this.lostAt + CLOCK_ERROR - time;
    // Recorded input is read again, and a timer makes its objects again, so these enter anew.
    if (this.setup.mode === "recorded") return enteredAt <= this.lostAt + READING_AGAIN;
    return enteredAt <= this.lostAt + CLOCK_ERROR || (age >= 0 && age < READING_AGAIN);
  }

  private inOrder(work: () => void): void {
    if (this.waiting) this.waiting.push(work);
    else work();
  }

  private endWhenIdle(): void {
    if (this.inner.pending === 0) this.conclude();
  }

  private conclude(): void {
    this.endTrial?.();
    this.endTrial = undefined;
  }
}
