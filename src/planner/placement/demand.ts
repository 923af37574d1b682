import type { Outcome, Rules } from "../../core/behavior.ts";
import { Evaluation } from "../evaluation.ts";
import { type Domains, followsLead, type Model, type ModelNode, type Option } from "../model.ts";

/** For each node, an index into its options. */
export type Choice = readonly number[];

export function* everyChoice(domains: Domains): Generator<Choice> {
  const choice = domains.map(() => 0);
  for (let node = 0; node < choice.length; ) {
    yield [...choice];
    for (node = 0; node < choice.length; node++) {
      choice[node] = ((choice[node] as number) + 1) % (domains[node]?.length ?? 1);
      if (choice[node] !== 0) break;
    }
  }
}

/** What one choice of behaviors asks of machines and links, wherever it runs. The lists are by node. */
export interface Demand {
  /** By the rules. */
  readonly outcome: Outcome;
  /** What sensors are said to take before an object enters, which no run can measure. */
  readonly sensingMs: number;
  readonly precision: number[];
  /** For one call. */
  readonly ms: number[];
  /** Calls a second. */
  readonly hertz: number[];
  /** Results a second, and the size of each. */
  readonly outHertz: number[];
  readonly outBytes: number[];
  /** NaN where it is the call's own time. */
  readonly resource: number[];
}

/** A resource rule that is absent, or the same as the delay rule, is taken to be processor time. */
export function isProcessorTime({ resource, delay }: Rules): boolean {
  return resource === undefined || JSON.stringify(resource) === JSON.stringify(delay);
}

/** Works out demands from the behaviors' rules. */
export class RuledDemands {
  private readonly model: Model;
  private readonly values: Evaluation;
  private readonly alone: readonly (readonly (readonly Option[])[])[];
  private readonly resourceIsTime: readonly boolean[];
  private readonly domains: (readonly Option[])[] = [];

  constructor(model: Model) {
    this.model = model;
    this.values = new Evaluation(model);
    this.alone = model.domains.map((options) => options.map((option) => [option]));
    this.resourceIsTime = model.domains.map((options) =>
      options.every(({ behavior }) => isProcessorTime(behavior.rules)),
    );
  }

  /** The caller may change the lists. */
  of(choice: Choice): Demand {
    const { model, domains } = this;
    let firstChanged = choice.length;
    for (let node = choice.length - 1; node >= 0; node--) {
      const domain = this.alone[node]?.[choice[node] as number] as readonly Option[];
      if (domains[node] !== domain) firstChanged = node;
      domains[node] = domain;
    }
    const { precision, size, frequency, ownDelay, ownResource, outcome } = this.values.sweep(
      domains,
      firstChanged,
    );
    const ms = ownDelay.slice();
    const hertz = frequency.slice();
    const resource = ownResource.slice();
    let sensingMs = 0;
    for (let node = 0; node < choice.length; node++) {
      const { inputs, lead, source } = model.nodes[node] as ModelNode;
      const delay = ownDelay[node] as number;
      if (this.resourceIsTime[node]) resource[node] = Number.NaN;
      if (inputs.length === 0) {
        sensingMs = Math.max(sensingMs, delay);
        ms[node] = Math.min(delay, ownResource[node] as number);
        continue;
      }
      if (delay === 0) ms[node] = ownResource[node] as number;
      let calls = 0;
      if (followsLead(source)) calls = frequency[lead] as number;
      else for (const from of inputs) calls += frequency[from] as number;
      hertz[node] = calls;
    }
    return {
      outcome: { ...outcome },
      sensingMs,
      precision: precision.slice(),
      ms,
      hertz,
      outHertz: frequency.slice(),
      outBytes: size.slice(),
      resource,
    };
  }
}
