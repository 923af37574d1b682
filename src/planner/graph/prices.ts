import type { Evaluation } from "../evaluation.ts";
import type { Demands } from "../incumbent.ts";
import { column, type ModelNode, type Sources } from "../model.ts";
import type { RelativeLoss } from "../narrow/relative-loss.ts";
import { excess, times } from "../rules.ts";
import type { Choices } from "./choices.ts";
import { type CostBound, sizeSlopes } from "./cost-bound.ts";
import type { FlowBound } from "./flow-bound.ts";
import type { PrecisionLoss } from "./precision-loss.ts";

const LEARNING_RATE = 0.3;
const LEAST_URGENCY = 0.01;
const LEAST_SHARE = 0.003;

/** One demand: on precision or delay at one end, or on the whole of resource or load. */
interface Charge {
  readonly cost: CostBound | undefined;
  readonly end: number;
  /** From 0 to 1, learnt from how the cheapest plans fare. */
  urgency: number;
  /** What is left between the bound and the demand. Infinite while there is no demand. */
  room: number;
}

/**
 * A Lagrangian bound. A plan that meets every demand meets any priced sum of them, and that sum is at least a sum
 * over nodes, in which each takes its cheapest option. Any prices give a true bound; learning makes it a tight one.
 */
export class Prices {
  /** By node, the slot of its cheapest option. */
  readonly cheapest: Int32Array;
  private readonly choices: Choices;
  private readonly loss: PrecisionLoss | undefined;
  private readonly relativeLoss: RelativeLoss | undefined;
  private readonly size: FlowBound | undefined;
  private readonly sizeSlope: readonly number[];
  private readonly delay: CostBound | undefined;
  private readonly sums: readonly CostBound[];
  private readonly charges: Charge[] = [];
  /** By node, how the price of its delay is shared among the paths that lead to it. */
  private readonly shares: number[][];
  private readonly perPrecision: number[];
  private readonly perDelay: number[];
  private readonly perByte: number[];
  private readonly perSum = [0.5, 0.5];
  private perRelativeLoss = 0;
  private readonly price: number[];

  constructor(
    choices: Choices,
    loss: PrecisionLoss | undefined,
    relativeLoss: RelativeLoss | undefined,
    size: FlowBound | undefined,
    costs: readonly CostBound[],
  ) {
    const { nodes, ends } = choices.model;
    this.choices = choices;
    this.loss = loss;
    this.relativeLoss = relativeLoss;
    this.size = size;
    this.sizeSlope = size ? sizeSlopes(choices, size) : [];
    this.delay = costs.find(({ measure }) => measure === "delay");
    this.sums = costs.filter(({ measure }) => measure !== "delay");
    for (const end of ends) {
      if (loss) this.charges.push({ cost: undefined, end, urgency: 0.999, room: Infinity });
      if (this.delay) this.charges.push({ cost: this.delay, end, urgency: 0.999, room: Infinity });
    }
    for (const cost of this.sums) this.charges.push({ cost, end: -1, urgency: 0.999, room: Infinity });
    this.shares = nodes.map(({ timedInputs }) => column(timedInputs.length).fill(1 / timedInputs.length));
    this.cheapest = choices.first.slice(0, -1);
    this.perPrecision = column(nodes.length);
    this.perDelay = column(nodes.length);
    this.perByte = column(nodes.length);
    this.price = column(choices.options.length);
  }

  /** The end whose precision has been hardest to keep up. */
  weakestEnd(demand: number): number {
    let weakest = -1;
    let highest = -1;
    for (const { cost, end, urgency } of this.charges) {
      const need = cost ? -1 : urgency / ((this.loss?.most.value[end] as number) - demand + 1e-6 * demand);
      if (need > highest) [weakest, highest] = [end, need];
    }
    return weakest;
  }

  /** Closes the options that the priced sum has no room for. Gives false if no plan is left. */
  narrow(demands: Demands): boolean {
    const { choices, price, cheapest } = this;
    const { first, isOpen } = choices;
    const left = this.setPrices(demands) - this.priceOptions();
    if (left < 0) return false;
    for (let node = 0; node < cheapest.length; node++) {
      const most = (price[cheapest[node] as number] as number) + left;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 1 && (price[slot] as number) > most) choices.close(node, slot);
      }
    }
    return true;
  }

  /** Raises the price of the demands that the plan of cheapest options broke, and of its slowest paths. */
  learn(plan: Evaluation, { atLeast, atMost }: Demands): void {
    let highest = 0;
    let delayRoom = Infinity;
    for (const charge of this.charges) {
      const { cost, end, room } = charge;
      let over = atLeast.precision - (plan.precision[end] as number);
      if (this.relativeLoss) over = Math.log(atLeast.precision / (plan.precision[end] as number));
      if (cost)
        over = (end < 0 ? plan.outcome[cost.measure] : (plan.delay[end] as number)) - atMost[cost.measure];
      if (cost === this.delay) delayRoom = Math.min(delayRoom, room);
      const step = LEARNING_RATE * Math.min(1, Math.abs(over) / room);
      if (step > 0) charge.urgency *= over > 0 ? 1 + step : 1 / (1 + step);
      highest = Math.max(highest, charge.urgency);
    }
    for (const charge of this.charges) charge.urgency = Math.max(LEAST_URGENCY, charge.urgency / highest);
    if (!this.delay || delayRoom === Infinity) return;
    for (let node = 0; node < this.shares.length; node++) {
      const shares = this.shares[node] as number[];
      if (shares.length < 2) continue;
      const { timedInputs } = this.choices.model.nodes[node] as ModelNode;
      let latest = 0;
      let total = 0;
      for (const input of timedInputs) latest = Math.max(latest, plan.delay[input] as number);
      for (let index = 0; index < shares.length; index++) {
        const early = excess(latest, plan.delay[timedInputs[index] as number] as number) / delayRoom;
        shares[index] = Math.max(LEAST_SHARE, (shares[index] as number) / (1 + Math.min(2, early)));
        total += shares[index] as number;
      }
      for (let index = 0; index < shares.length; index++) (shares[index] as number) /= total;
    }
  }

  /** Prices each demand by its urgency over its room, and gives the most that the priced sum may be. */
  private setPrices({ atLeast, atMost }: Demands): number {
    this.perPrecision.fill(0);
    this.perDelay.fill(0);
    this.perByte.fill(0);
    this.perSum.fill(0);
    this.perRelativeLoss = 0;
    let allowed = 0;
    for (const charge of this.charges) {
      const { cost, end } = charge;
      const demand = cost ? atMost[cost.measure] : atLeast.precision;
      charge.room = Infinity;
      if (demand === Infinity || (!cost && demand <= 0)) continue;
      if (!cost && this.relativeLoss) {
        const room = this.relativeLoss.roomAbove(demand);
        charge.room = Math.max(room, 1e-6);
        this.perRelativeLoss = charge.urgency / charge.room;
        allowed += this.perRelativeLoss * room;
        continue;
      }
      const reached = cost
        ? end < 0
          ? cost.outcome
          : cost.finish(end)
        : (this.loss?.most.value[end] as number);
      charge.room = Math.max(Math.abs(demand - reached), 1e-6 * demand, 1e-200);
      const price = charge.urgency / charge.room;
      if (!cost) this.perPrecision[end] = price;
      else if (end >= 0) this.perDelay[end] = price;
      else this.perSum[this.sums.indexOf(cost)] = price;
      allowed += price * ((cost ? demand : reached - demand) + 1e-13 * demand);
    }
    return allowed;
  }

  /** Works back from the ends, passing on each price at the least slope among a node's options. */
  private priceOptions(): number {
    const { loss, size, delay, sums, perSum, perPrecision, perDelay, perByte, price, sizeSlope } = this;
    const { first, isOpen, strain, model } = this.choices;
    const { perRelativeLoss } = this;
    const relativeLoss = perRelativeLoss > 0 ? this.relativeLoss?.loss : undefined;
    let total = 0;
    for (let node = perByte.length - 1; node >= 0; node--) {
      const precisionPrice = perPrecision[node] as number;
      const delayPrice = perDelay[node] as number;
      const bytePrice = perByte[node] as number;
      let cheapest = -1;
      let precisionSlope = Infinity;
      let inputPrice = Infinity;
      for (let slot = first[node] as number, end = first[node + 1] as number; slot < end; slot++) {
        if (isOpen[slot] === 0) continue;
        let sum = relativeLoss ? perRelativeLoss * (relativeLoss[slot] as number) : 0;
        let rise = 0;
        if (loss && precisionPrice > 0) {
          sum = precisionPrice * ((loss.most.value[node] as number) - (loss.most.output[slot] as number));
          precisionSlope = Math.min(precisionSlope, loss.slope(slot));
        }
        if (size && bytePrice > 0) {
          sum += times(bytePrice, excess(size.output[slot] as number, size.value[node] as number));
          rise = times(bytePrice, sizeSlope[slot] as number);
        }
        if (delay && delayPrice > 0) {
          sum += delayPrice * (delay.own[slot] as number);
          rise += delayPrice * (delay.slope[slot] as number);
        }
        for (let index = 0; index < sums.length; index++) {
          sum += times(perSum[index] as number, (sums[index] as CostBound).own[slot] as number);
          rise += times(perSum[index] as number, (sums[index] as CostBound).slope[slot] as number);
        }
        price[slot] = sum;
        if (rise < inputPrice) inputPrice = rise;
        const least = cheapest < 0 ? Infinity : (price[cheapest] as number);
        if (
          cheapest < 0 ||
          sum < least ||
          (sum === least && (strain[slot] as number) < (strain[cheapest] as number))
        )
          cheapest = slot;
      }
      this.cheapest[node] = cheapest;
      total += price[cheapest] as number;
      if (loss && precisionPrice > 0) loss.passBack(node, precisionPrice * precisionSlope, perPrecision);
      if (size)
        for (const input of (size.sources[node] as Sources).inputs) (perByte[input] as number) += inputPrice;
      const { timedInputs } = model.nodes[node] as ModelNode;
      const shares = this.shares[node] as number[];
      for (let index = 0; index < shares.length; index++) {
        (perDelay[timedInputs[index] as number] as number) += delayPrice * (shares[index] as number);
      }
    }
    return total;
  }
}
