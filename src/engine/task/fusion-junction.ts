import type { Rules } from "../../core/behavior.ts";
import { mixHash } from "../../core/hash.ts";
import type { Header, Inlet, Quality, Stamp } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { Combine } from "../../fusion/combine.ts";
import { Fusion, type FusionOutput } from "../../fusion/fusion.ts";
import type { HeldValues } from "../../fusion/held-values.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { FusionSettings, Input } from "../../workflow/graph.ts";
import { changeHeader } from "../channel/headers.ts";
import type { FusionStats } from "../observe/stats.ts";
import type { Environment } from "./environment.ts";
import type { Junction } from "./junction.ts";
import type { NodeLog } from "./node-log.ts";

type Members = readonly (Header | undefined)[];

/** Is shown the members of each result, and must not keep the list. */
export type FusionWatcher = (members: Members) => void;

/** Few objects are traced, but any can say which sensor it came from, and when. */
function traceOf({ trace, source, id, time, enteredAt }: Header): readonly Stamp[] {
  return trace ?? [{ node: source, id, time, leftAt: enteredAt }];
}

/** Puts a fusion in a node, and gives its results their ids and quality. */
export class FusionJunction implements Junction, FusionOutput {
  readonly inlets: readonly Inlet[];
  readonly watchers: FusionWatcher[] = [];
  private readonly unmatchedOutlet: Inlet;
  private readonly fusion: Fusion | Combine;
  private readonly inputs: readonly Input[];
  private readonly settings: FusionSettings;
  private readonly output: Inlet;
  private readonly environment: Environment;
  private readonly log: NodeLog;
  private rules: Rules = {};
  private memberQualities: (Quality | undefined)[] = [];
  private quality: Quality | undefined;
  private retired = false;
  private furthest: Micros = -Infinity;

  constructor(
    inputs: readonly Input[],
    settings: FusionSettings,
    [output, unmatchedOutlet]: readonly [Inlet, Inlet],
    environment: Environment,
    log: NodeLog,
  ) {
    this.inputs = inputs;
    this.settings = settings;
    this.output = output;
    this.unmatchedOutlet = unmatchedOutlet;
    this.environment = environment;
    this.log = log;
    this.fusion = new (settings.match === "combine" ? Combine : Fusion)(
      inputs,
      settings,
      this,
      environment.mode === "live" ? environment.clock : undefined,
    );
    this.inlets = this.fusion.inlets.map((inlet, index) => this.watched(inlet, inputs[index] as Input));
  }

  get received(): number {
    return this.sumOverInputs("received");
  }

  get held(): number {
    return this.sumOverInputs("held");
  }

  stats(): FusionStats {
    const { fused, unmatched, cutShort, inputs } = this.fusion.counts;
    const named = this.inputs.map(({ name }, index) => [name, { ...inputs[index] }]);
    return { fused, unmatched, cutShort, inputs: Object.fromEntries(named) };
  }

  setRules(rules: Rules): void {
    this.rules = rules;
    this.quality = undefined;
  }

  neededProgress(): Micros {
    return this.fusion.neededProgress();
  }

  snapshot(): unknown {
    return { fusion: this.fusion.snapshot(), furthest: this.furthest };
  }

  restore(snapshot: unknown): void {
    const { fusion, furthest } = snapshot as { fusion: unknown; furthest: Micros };
    this.fusion.restore(fusion);
    this.furthest = furthest;
  }

  /** What `combine`, `latest` and `feedback` hold, for an edit or a restart. It outlasts the end of the input. */
  heldValues(): HeldValues {
    return this.fusion.heldValues();
  }

  /** For a junction that has had no objects. Values of inputs that it does not have are left out. */
  adoptHeldValues(saved: unknown): void {
    this.fusion.adoptHeldValues(saved);
  }

  retire(): void {
    this.retired = true;
    for (const inlet of this.inlets) inlet.end();
    this.close();
  }

  close(): void {
    this.fusion.close();
  }

  fused(value: Record<string, unknown>, lead: Header, members: Members): void {
    // Under `all` one lead has many results, so each takes its id from all its members.
    const id =
      this.settings.match === "all"
        ? members.reduce((hash, member) => mixHash(hash, member?.id ?? 0), 0)
        : lead.id;
    const quality = this.qualityOf(members);
    const { time, key, source, enteredAt } = lead;
    const trace = lead.trace && this.joinTraces(lead, members);
    if (this.watchers.length > 0) for (const watcher of [...this.watchers]) watcher(members);
    this.output.push(value, { id, time, key, source, enteredAt, quality, trace });
  }

  unmatched(value: unknown, header: Header): void {
    this.unmatchedOutlet.push(value, header.trace ? changeHeader(header, { trace: undefined }) : header);
  }

  advance(time: Micros): void {
    if (this.retired) return;
    this.output.advance(time);
    this.unmatchedOutlet.advance(time);
    this.environment.wake();
  }

  rewind(time: Micros): void {
    this.furthest = time;
    this.output.rewind(time);
    this.unmatchedOutlet.rewind(time);
  }

  end(): void {
    if (this.retired) return;
    // The last progress must not depend on which input ended first.
    this.advance(this.furthest);
    this.output.end();
    this.unmatchedOutlet.end();
  }

  warn(message: string): void {
    this.log.warn(message);
  }

  private watched(inlet: Inlet, { feedback }: Input): Inlet {
    // Silent sensors must be asked for the progress that an object of any input now waits for.
    const pushAndWake: Inlet["push"] = (value, header) => {
      inlet.push(value, header);
      this.environment.wake();
    };
    return {
      push: this.settings.match === "combine" && this.environment.mode === "live" ? pushAndWake : inlet.push,
      advance: (time) => {
        if (!feedback && time > this.furthest) this.furthest = time;
        inlet.advance(time);
      },
      rewind: (time) => inlet.rewind(time),
      end: () => inlet.end(),
    };
  }

  /** Apart from `fused`, where its closure would cost every result an allocation. */
  private joinTraces(lead: Header, members: Members): Stamp[] {
    // A held value may be hours old, and had no part in how long this result took.
    const awaited = this.settings.match === "combine" ? [] : members;
    return [
      ...awaited.flatMap((member) => (member && member !== lead ? traceOf(member) : [])),
      ...traceOf(lead),
    ];
  }

  private sumOverInputs(count: "received" | "held"): number {
    return this.fusion.counts.inputs.reduce((sum, input) => sum + input[count], 0);
  }

  private qualityOf(members: Members): Quality {
    let same = this.quality !== undefined;
    for (let index = 0; same && index < members.length; index++) {
      same = members[index]?.quality === this.memberQualities[index];
    }
    if (!same) {
      this.memberQualities = members.map((member) => member?.quality);
      this.quality = this.combineQualities();
    }
    return this.quality as Quality;
  }

  /** What a loop feeds back is left out: it adds no delay, and would count its resource again on each turn. */
  private combineQualities(): Quality {
    const present = this.inputs.flatMap((input, index) => {
      const quality = this.memberQualities[index];
      return quality ? [{ input, quality, leads: index === this.settings.lead }] : [];
    });
    const forward = present.filter(({ input }) => !input.feedback);
    // Under `combine` the first input may have only an initial value.
    const lead = Math.max(
      0,
      forward.findIndex(({ leads }) => leads),
    );
    return {
      ...qualityAfter(
        this.rules,
        forward.map(({ quality }) => quality),
        lead,
      ),
      memberPrecision: Object.fromEntries(
        present.map(({ input, quality }) => [input.name, quality.precision]),
      ),
    };
  }
}
