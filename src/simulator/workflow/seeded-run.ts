import type { MeshEvent } from "../../cluster/deploy/types.ts";
import type { Clock } from "../../core/clock.ts";
import { sleep } from "../../core/clock.ts";
import { messageOf } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import type { Random } from "../../core/random.ts";
import { pick, randomInteger } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import { RunController } from "../../engine/run/run-controller.ts";
import { control } from "../../operators/control.ts";
import { checkWorkflow, findAmong } from "../../workflow/check.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { SimulatedMember } from "./members.ts";
import { randomEdit } from "./random-edits.ts";
import type { Nodes } from "./random-workflow.ts";
import { PARAMS, randomWorkflow, showValue } from "./random-workflow.ts";
import type { Delivered } from "./stand-ins.ts";
import { collectorOf, recordedSensor } from "./stand-ins.ts";

export const INPUT_LENGTH = 4 * SECOND;
/** By then every fault is over, and an order given at the start must show. */
const ORDERED_LENGTH = 12 * SECOND;
/** How far back in time the end of one sensor can change a result, through the longest chain of windows. */
const LONGEST_REACH = 1.5 * SECOND;
const ORDERS = [1, 2, 3];

/** What is done to a run besides the faults. */
const THEMES = ["faults alone", "faults alone", "edits", "edits", "orders", "a stop"] as const;

export interface Setting {
  readonly clock: Clock;
  /** The members that no fault kills. Each has its own id as a tag. */
  readonly lasting: readonly SimulatedMember[];
  /** Changes each version in a way that must change no result. One process runs the first as it was. */
  vary?(nodes: Nodes, random: Random): Nodes;
  note(line: string): void;
  onEvent(event: MeshEvent): void;
}

function show({ id, time, key, value }: Delivered, hasIds: boolean): string {
  return showValue([hasIds ? id : 0, time, key, value]);
}

/** One random workflow of a seed: how it is started, edited and stopped, and what it must deliver. */
export class SeededRun {
  readonly name: string;
  readonly operators: Map<string, Operator>;
  readonly workflow: Workflow;
  readonly theme: (typeof THEMES)[number];
  readonly problems: string[] = [];
  edits = 0;
  private readonly setting: Setting;
  private readonly random: Random;
  private readonly pace: number | undefined;
  private readonly member: SimulatedMember;
  private readonly isDeployed: boolean;
  private readonly versions: Nodes[];
  private arrivals = new Map<string, Delivered[]>();
  private origin: RunController | undefined;
  private isScriptOver = false;

  constructor(name: string, random: Random, setting: Setting) {
    this.name = name;
    this.random = random;
    this.setting = setting;
    this.theme = pick(random, THEMES);
    this.pace = this.theme !== "faults alone" || random() < 0.3 ? 1 : undefined;
    this.member = pick(random, setting.lasting);
    this.isDeployed = random() < 0.45;
    // Large values fill windows, and so make senders wait. Paced input cannot, and would overflow.
    const { nodes, operators } = randomWorkflow(
      random,
      INPUT_LENGTH,
      !this.pace && random() < 0.3 ? 600_000 : 0,
    );
    this.operators = operators;
    const collector = collectorOf((node, delivered) => {
      if (!this.arrivals.has(node)) this.arrivals.set(node, []);
      this.arrivals.get(node)?.push(delivered);
    });
    operators.set("collect", collector);
    const all = Object.entries({
      ...nodes,
      ...this.themeNodes(Object.keys(nodes).filter((node) => node.startsWith("sensor"))),
    });
    this.versions = [
      Object.fromEntries(all.map(([node, written]) => [node, { ...written, ...this.placeOf(written) }])),
    ];
    this.workflow = this.check(this.varied(this.versions[0] as Nodes));
  }

  get isOver(): boolean {
    if (!this.isScriptOver) return false;
    const entry = this.member.client.parts.registry.get(this.name);
    return this.origin ? this.origin.phase === "closed" : entry?.phase !== "running";
  }

  /** Starts it, and carries out its theme. */
  async play(): Promise<void> {
    const { member, workflow, pace, setting, random, theme } = this;
    const startedAt = setting.clock.now();
    try {
      if (this.isDeployed) await this.persist(() => member.client.deploy(workflow, { pace }));
      else {
        const origin = await member.participant.open(workflow, { pace, report: setting.onEvent });
        this.origin = origin.run;
        origin.run.finished.catch((error) => this.problems.push(`${this.name} failed: ${messageOf(error)}`));
        await origin.start();
      }
      for (let left = theme === "edits" ? randomInteger(random, 2, 5) : 0; left > 0; left--) {
        await sleep(setting.clock, random() * 300 * MILLISECOND);
        await this.edit();
      }
      if (theme === "edits") await sleep(setting.clock, startedAt + 2 * INPUT_LENGTH - setting.clock.now());
      if (theme === "a stop") await sleep(setting.clock, random() * INPUT_LENGTH);
      if (theme === "edits" || theme === "a stop") await this.stop();
    } catch (error) {
      this.problems.push(`${this.name}: ${messageOf(error)}`);
    }
    this.isScriptOver = true;
  }

  /** Holds what was delivered against what one process delivers, and gives the number of results. */
  async compare(): Promise<number> {
    const { arrivals, problems, name, theme } = this;
    const expected = new Map<string, Delivered[]>();
    this.arrivals = expected;
    await runAlone(this.check(this.versions[0] as Nodes));
    const until = theme === "edits" || theme === "a stop" ? this.horizon(arrivals, expected) : Infinity;
    let results = 0;
    for (const node of Object.keys(this.versions[0] as Nodes).filter((each) => each.startsWith("out"))) {
      // A node that an edit inserts gives its objects ids of its own.
      const [wanted = [], got = []] = [expected, arrivals].map((all) =>
        all.get(node)?.flatMap((each) => (each.time < until ? show(each, theme !== "edits") : [])),
      );
      const at = [...wanted, ""].findIndex((line, index) => line !== (got[index] ?? ""));
      if (at >= 0)
        problems.push(
          `${name}.${node}: result ${at + 1} of ${wanted.length} is ${got[at] ?? "nothing"}, not ${wanted[at] ?? "nothing"}`,
        );
      results += got.length;
    }
    const tunings = arrivals.get("tunings")?.map(({ value }) => value);
    if (theme === "orders" && tunings?.at(-1) !== ORDERS.at(-1))
      problems.push(`${name}: the last order did not show in ${tunings}`);
    return results;
  }

  private themeNodes(sensors: readonly string[]): Nodes {
    const { operators, theme } = this;
    const sensor = (times: readonly number[], value: (index: number) => unknown): Operator =>
      recordedSensor(times.map((time, index) => ({ time, value: value(index) })));
    if (theme === "faults alone") return {};
    if (theme !== "orders") {
      // It keeps the run going until it is stopped.
      operators.set(
        "sensorForever",
        sensor([0, 1_000 * SECOND], () => 0),
      );
      const witnesses = sensors.map((from) => [`out-${from}`, { use: "collect", from }]);
      return {
        sensorForever: { use: "sensorForever" },
        idle: { use: "collect", from: "sensorForever" },
        ...Object.fromEntries(witnesses),
      };
    }
    operators.set("control", control);
    operators.set(
      "sensorKnob",
      sensor(
        ORDERS.map((order) => order * SECOND),
        (index) => ORDERS[index],
      ),
    );
    operators.set(
      "sensorClock",
      sensor([0, ORDERED_LENGTH / 2, ORDERED_LENGTH], () => 0),
    );
    operators.set("tuned", {
      params: PARAMS,
      process: (_, { params }) => params.tuning,
    });
    return {
      sensorKnob: { use: "sensorKnob" },
      sensorClock: { use: "sensorClock" },
      order: { use: "control", from: "sensorKnob", with: { set: "tuned.tuning" } },
      tuned: { use: "tuned", from: "sensorClock" },
      tunings: { use: "collect", from: "tuned" },
    };
  }

  /** Sensors and actuators each have one lasting peer. Other nodes share three pools, which joiners enter. */
  private placeOf({ use }: Nodes[string]): object {
    const role = this.operators.get(String(use))?.role;
    if (role !== "sensor" && role !== "actuator") return { where: pick(this.random, ["any", "even", "odd"]) };
    const member = pick(this.random, this.setting.lasting);
    return member === this.member && !this.isDeployed ? {} : { where: member.peer.id };
  }

  private varied(nodes: Nodes): Nodes {
    return this.setting.vary?.(nodes, this.random) ?? nodes;
  }

  private check(nodes: Nodes): Workflow {
    return checkWorkflow(
      { name: this.name, nodes },
      { findOperator: (use) => findAmong(this.operators, use) },
    );
  }

  private async edit(): Promise<void> {
    const { versions, random, origin, member, pace, setting } = this;
    const { what, nodes } = randomEdit(versions, random, () => this.placeOf({}));
    const workflow = this.check(this.varied(nodes));
    setting.note(`${this.name}: edit (${what})`);
    try {
      await (origin ? origin.revise(workflow) : member.client.deploy(workflow, { pace }));
      versions.push(nodes);
      this.edits++;
    } catch (error) {
      // A cut may hide the only peers that fit a node, and then the edit is rightly refused.
      if (!messageOf(error).includes("No peer can run it") && ownMember(error, "code") !== "unreachable")
        throw error;
    }
  }

  private async stop(): Promise<void> {
    this.setting.note(`${this.name}: stop`);
    if (this.origin) void this.origin.stop();
    else await this.persist(() => this.member.client.stop(this.name));
  }

  /** A lossy network may let no answer through, and a user would then try again. */
  private async persist(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error) => {
      if (ownMember(error, "code") !== "unreachable") throw error;
      if (this.member.client.parts.registry.get(this.name) === undefined) return this.persist(work);
    });
  }

  /** Results before this time cannot depend on where a stop cut the input. */
  private horizon(
    arrivals: ReadonlyMap<string, Delivered[]>,
    expected: ReadonlyMap<string, Delivered[]>,
  ): Micros {
    const cuts = [...expected].flatMap(([node, all]) => {
      const next = node.startsWith("out-sensor") ? all[arrivals.get(node)?.length ?? 0] : undefined;
      return next ? next.time - LONGEST_REACH : [];
    });
    const ends = [...arrivals].flatMap(([node, got]) =>
      node.startsWith("out-sensor") ? (got.at(-1)?.time ?? []) : [],
    );
    return Math.min(Math.max(0, ...ends), ...cuts);
  }
}

/** Runs a workflow of recorded input in one process, flat out. */
export async function runAlone(workflow: Workflow): Promise<void> {
  const clock = new VirtualClock();
  const run = new RunController(
    { serial: 1, workflow, behaviors: {} },
    { clock, mode: "recorded", report: () => {} },
  );
  await run.start();
  clock.advanceTo(Infinity);
  await run.finished;
}
