import type { Eventually } from "../../core/eventually.ts";
import { allOf, andThen } from "../../core/eventually.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { DirectChannels } from "../channel/direct-channels.ts";
import { SensorGroup } from "../sensors/sensor-group.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import type { Links, ProcessorLinks } from "./peers.ts";
import type { RunController } from "./run-controller.ts";
import type { Owner } from "./run-state.ts";
import { nextEpoch } from "./run-state.ts";
import { TaskFactory } from "./task-factory.ts";

/** A node that has lost its peer and come back waits this long at most for its old task to let go of a port. */
const LONGEST_CLOSING = 5 * SECOND;

/** A task, as one owner runs it. Sensors that run together share their `group` and `links`. */
export interface Placed<Kind extends Task = Task> {
  readonly task: Kind;
  readonly epoch: number;
  group?: SensorGroup;
  links?: Links;
}

/**
 * The reconciler: it makes this peer's tasks match the run state.
 *
 * - `reconcile` may be called at any time, and does whatever is due. Nothing else starts or ends a task, except
 *   an edit, and `reconcile` is not called while one applies.
 * - A task starts when the state gives its node to this peer, and closes when its epoch is over or its input ends.
 * - Sensors that cannot move open first, so that a missing input is found before an output file is emptied. Their
 *   objects flow once every task that cannot move is open.
 */
export class LocalTasks {
  readonly placed = new Map<string, Placed>();
  readonly channels = new DirectChannels();
  /** The sensors that cannot move. Each of the others is a group of its own. */
  fixedSensors: SensorGroup | undefined;
  private readonly run: RunController;
  private readonly factory: TaskFactory;
  private readonly groups = new Map<SensorGroup, Links | undefined>();
  private readonly owned = new Set<string>();
  private readonly closing = new Map<Promise<void>, Micros>();
  private fixed: readonly Placed<ProcessorTask>[] = [];
  private holds: Map<SensorGroup, () => void> | undefined;
  private phase: "new" | "sensors" | "processors" | "open" = "new";
  opening: Eventually = undefined;

  constructor(run: RunController) {
    this.run = run;
    this.factory = new TaskFactory(run, () => this.wakeFixed());
  }

  /** Whether the tasks that cannot move are open, or have failed to. */
  get isOpen(): boolean {
    return this.phase === "open";
  }

  /** The nodes that the state gives to this peer. */
  get nodes(): ReadonlySet<string> {
    return this.owned;
  }

  find(name: string): Task | undefined {
    return this.placed.get(name)?.task;
  }

  processors(): ProcessorTask[] {
    return [...this.placed.values()].flatMap(({ task }) => (task instanceof ProcessorTask ? task : []));
  }

  /** What each task that cannot move waits for. They share it, since direct channels carry no requests. */
  neededProgress(): Micros[] {
    return this.fixed.flatMap(({ task }) => [task.neededProgress(), ...task.neededElsewhere()]);
  }

  onOwner({ node, peer, state }: Owner): void {
    if (peer === this.run.self && state !== "vacated") this.owned.add(node);
    else this.owned.delete(node);
  }

  /** Makes a task for a node that cannot move, with the epoch that it is to have. It is not yet open or placed. */
  createFixed(node: WorkflowNode, behavior: Behavior): Placed {
    const epoch = nextEpoch(this.run.state.ownerOf(node.name)?.epoch, this.run.self);
    return { task: this.factory.create(node, behavior, epoch, true), epoch };
  }

  /** Takes on a task, as its node's owner. */
  place(placed: Placed): void {
    const { task, epoch, group } = placed;
    const { run } = this;
    const node = task.node.name;
    this.placed.set(node, placed);
    placed.links = group ? this.groups.get(group) : run.peers?.linkProcessor(task as ProcessorTask, epoch);
    task.outlet(MAIN_PORT).whenEnded(() => run.wake());
    run.state.setOwner({ node, epoch, peer: run.self, state: "held", readyFor: run.version.serial });
  }

  /** Closes a task, and gives its node up. */
  remove(name: string): void {
    const { task, group, links, epoch } = this.placed.get(name) ?? {};
    const goesOn = this.run.graph.find(name) !== undefined && this.run.peers?.hasRival(name);
    this.placed.delete(name);
    if (!group || group !== this.fixedSensors) links?.close();
    if (task instanceof ProcessorTask)
      this.awaitClosing(this.factory.attempt(task, () => task.close(goesOn)));
    else if (group && group !== this.fixedSensors) this.awaitClosing(group.close());
    if (group && group !== this.fixedSensors) this.groups.delete(group);
    this.run.vacate(name, epoch);
  }

  createGroup(sensors: readonly SensorTask[], epoch: number): SensorGroup {
    const { run } = this;
    const isFixed = sensors.every(({ name }) => run.graph.isFixed(name));
    const group: SensorGroup = new SensorGroup(sensors, {
      clock: sensors[0]?.clock ?? run.clock,
      mode: run.mode,
      pace: run.options.pace,
      neededProgress: () => (isFixed ? this.neededProgress() : []),
      onFailure: (error, { node }) => run.fail(node, error, !group.isOpen),
    });
    this.groups.set(group, run.peers?.linkSensors(group, epoch));
    if (isFixed) this.fixedSensors = group;
    return group;
  }

  /** Gives the origin the tasks that cannot move and are missing, and wires all tasks as the graph says. */
  followGraph(): void {
    const { run } = this;
    const { graph } = run;
    for (const name of this.placed.keys()) if (!graph.find(name)) this.remove(name);
    const missing = run.isOrigin
      ? graph.nodes.filter(({ name }) => graph.isFixed(name) && !this.find(name))
      : [];
    const added = missing.map((node) => this.createFixed(node, run.planning.behaviorOf(node.name)));
    const sensors = added.flatMap(({ task }) => (task instanceof SensorTask ? task : []));
    const group = sensors.length > 0 ? this.createGroup(sensors, added[0]?.epoch ?? 0) : undefined;
    for (const placed of added) this.place(placed.task instanceof SensorTask ? { ...placed, group } : placed);
    this.fixed = [...this.placed.values()].filter(
      (placed): placed is Placed<ProcessorTask> => !placed.group && graph.isFixed(placed.task.node.name),
    );
    this.wire();
  }

  wire(): void {
    this.channels.wire(this.run.graph, (name) => this.find(name));
    for (const links of new Set([...this.placed.values()].map(({ links }) => links))) links?.rewire();
    this.run.onTasks();
  }

  /** Opens the tasks that cannot move. `prepare` runs between the sensors and the rest. */
  open(prepare: () => Eventually): Eventually {
    const { run } = this;
    const unless = (work: () => Eventually) => (): Eventually => (run.isFailing ? undefined : work());
    this.phase = "sensors";
    const steps = [
      unless(() => {
        for (const sensor of this.fixedSensors?.sensors ?? []) run.resume(sensor);
        return this.fixedSensors?.open();
      }),
      unless(prepare),
      unless(() => {
        this.phase = "processors";
        return allOf(this.fixed.map((placed) => this.openProcessor(placed)));
      }),
      (): void => {
        this.phase = "open";
        run.wake();
      },
    ];
    this.opening = steps.reduce<Eventually>(andThen, undefined);
    return this.opening;
  }

  reconcile(): void {
    const { run } = this;
    for (const [name, { epoch }] of this.placed) {
      if (run.state.ownerOf(name)?.epoch !== epoch || !this.owned.has(name)) this.remove(name);
    }
    for (const name of this.owned) if (!run.graph.find(name)) run.vacate(name);
    if (this.phase !== "open") return;
    const isLettingGo = [...this.closing.values()].some((since) => run.clock.now() - since < LONGEST_CLOSING);
    if (this.owned.size > this.placed.size && !isLettingGo && run.peers?.mayStart()) this.startMovable();
    for (const placed of this.placed.values()) this.advance(placed);
  }

  /** Keeps all sensors' objects back, also of those that start later, until the function that it returns is called. */
  holdSensors(): () => void {
    const holds = new Map(
      [...this.groups.keys()].filter(({ isOpen }) => isOpen).map((group) => [group, group.hold()]),
    );
    this.holds = holds;
    return () => {
      this.holds = undefined;
      for (const release of holds.values()) release();
    };
  }

  /** The sensors take no more input. */
  stopSensors(): void {
    // One that is taking over has its last owner's objects to send first, and stops as it begins.
    for (const group of this.groups.keys()) if (group === this.fixedSensors || group.isOpen) group.stop();
  }

  /** Whatever has not been dealt with is counted as dropped. The tasks' counts and state can still be read. */
  close(changing: Eventually): Eventually {
    const closeSensors = (): Eventually => allOf([...this.groups.keys()].map((group) => group.close()));
    for (const { links } of this.placed.values()) links?.close();
    // Closing a sensor also breaks off its opening. An edit may then add one more.
    return andThen(allOf([closeSensors(), this.opening, changing]), () =>
      allOf([
        closeSensors(),
        ...this.processors().map((task) => this.factory.attempt(task, () => task.close())),
        ...this.closing.keys(),
      ]),
    );
  }

  private startMovable(): void {
    const { run } = this;
    for (const name of this.owned) {
      const { epoch = 0, state } = run.state.ownerOf(name) ?? {};
      if (this.placed.has(name) || state !== "held") continue;
      const node = run.graph.node(name);
      const task = this.factory.create(node, run.planning.behaviorOf(name), epoch, false);
      const group = task instanceof SensorTask ? this.createGroup([task], epoch) : undefined;
      this.place({ task, epoch, group });
      this.placed.get(name)?.links?.rewire();
    }
    run.onTasks();
  }

  /** Takes a task one step on, from recalling its state to being done. */
  private advance(placed: Placed): void {
    const { task, group, links, epoch } = placed;
    const { run } = this;
    const owner = run.state.ownerOf(task.node.name);
    if (group && !group.isOpen && !group.settled && !group.hasBegun && links?.recall())
      void andThen(group.open(), () => andThen(run.planning.gauge([task.node.name]), () => run.wake()));
    if (group?.isOpen && !group.hasBegun) this.begin(group);
    if (task instanceof ProcessorTask && task.phase === "new") {
      void this.factory.attempt(task, () => {
        if (links?.recall() !== false) return this.openProcessor(placed);
      });
    }
    if (!task.outlet(MAIN_PORT).ended || owner?.state !== "held") return;
    if (group) this.awaitClosing(group.close());
    else if (task instanceof ProcessorTask && task.phase === "running") {
      // An actuator has delivered only once it has closed.
      const closed = this.factory.attempt(task, () => task.close());
      this.awaitClosing(andThen(closed, () => (links as ProcessorLinks | undefined)?.followUp()));
    }
    const isClosed = !(task instanceof ProcessorTask) || task.phase === "closed";
    // A movable processor is covered by its senders, which are done only once it has made its last checkpoint.
    const countsForEnd = group !== undefined || run.graph.isFixed(task.node.name);
    if (isClosed && countsForEnd && links?.settle() !== false)
      run.state.setOwner({ ...owner, epoch, state: "done" });
  }

  private begin(group: SensorGroup): void {
    if (this.run.state.get("ending")) group.stop();
    else if (this.holds) this.holds.set(group, group.hold());
    else group.begin();
  }

  private openProcessor({ task, links }: Placed): Eventually {
    if (!(task instanceof ProcessorTask) || task.phase !== "new") return;
    if (this.run.graph.isFixed(task.node.name)) this.run.resume(task);
    return this.factory.attempt(task, () =>
      andThen(task.open(), () => {
        (links as ProcessorLinks | undefined)?.followUp();
        this.run.wake();
      }),
    );
  }

  private wakeFixed(): void {
    this.fixedSensors?.wake();
    if (this.run.peers)
      for (const { links } of this.fixed) if (links?.isLinked) (links as ProcessorLinks).followUp();
  }

  private awaitClosing(closing: Eventually): void {
    if (!closing || this.closing.has(closing)) return;
    this.closing.set(closing, this.run.clock.now());
    void closing.then(() => {
      this.closing.delete(closing);
      this.run.wake();
    });
  }
}
