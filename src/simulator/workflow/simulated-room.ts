import type { LiveSensorContext } from "../../core/context.ts";
import type { Operator } from "../../core/operator.ts";
import type { Random } from "../../core/random.ts";
import { randomInteger } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND } from "../../core/time.ts";
import type { VirtualClock } from "../../core/virtual-clock.ts";
import type { SimulatedPeer } from "../peer.ts";
import { PARAMS } from "./random-workflow.ts";

const PRESS_EVERY = 50 * MILLISECOND;
const LAMP_TIME = 120 * MILLISECOND;

/** What the room's devices were told. */
export interface Command {
  readonly value: unknown;
  readonly at: Micros;
}

/** A broker with a button behind it, and two devices. As over TCP, what is sent to or by a peer that is cut off comes late. */
export class SimulatedRoom {
  /** The payloads that were pressed, in order. */
  readonly presses: number[] = [];
  readonly commands = { counter: [] as Command[], lamp: [] as Command[] };
  readonly cutOff = new Set<SimulatedPeer>();
  private readonly clock: VirtualClock;
  private readonly random: Random;
  private readonly listeners = new Set<(payload: number) => void>();

  constructor(clock: VirtualClock, random: Random) {
    this.clock = clock;
    this.random = random;
  }

  /** Presses in bursts, with runs of equal payloads, for as long as `goesOn`. */
  press(goesOn: () => boolean): void {
    const { clock, random, presses } = this;
    if (!goesOn()) return;
    const payload = random() < 0.85 ? (presses.at(-1) ?? 0) : randomInteger(random, 0, 2);
    presses.push(payload);
    for (const listener of this.listeners) listener(payload);
    clock.at(clock.now() + (random() < 0.1 ? 2 * LAMP_TIME : 0) + PRESS_EVERY, () => this.press(goesOn));
  }

  operatorsOn(peer: SimulatedPeer): Map<string, Operator> {
    const unsent: (() => void)[] = [];
    const flush = (): void => {
      if (this.cutOff.has(peer)) peer.machine.after(200 * MILLISECOND, flush);
      else for (const deliver of unsent.splice(0)) deliver();
    };
    const send = (name: keyof SimulatedRoom["commands"], value: unknown): void => {
      if (unsent.push(() => this.commands[name].push({ value, at: peer.machine.trueTime() })) === 1) flush();
    };
    const device = (name: keyof SimulatedRoom["commands"]): Operator => ({
      role: "actuator",
      process: (value) => send(name, value),
    });
    return new Map<string, Operator>([
      ["button", { role: "sensor", standby: () => true, listen: (context) => this.listen(peer, context) }],
      ["same", { stateless: true, params: PARAMS, process: (value) => value }],
      [
        "count",
        {
          process(payload, { state }) {
            state.count = Number(state.count ?? 0) + 1;
            return { count: state.count, payload };
          },
        },
      ],
      [
        "occupied",
        {
          process(_, { state, time, setTimer }) {
            const wasOn = state.isOn;
            state.isOn = true;
            setTimer(time + LAMP_TIME);
            return wasOn ? undefined : true;
          },
          onTimer({ state }) {
            state.isOn = false;
            return false;
          },
        },
      ],
      ["counter", device("counter")],
      ["lamp", device("lamp")],
    ]);
  }

  private listen(peer: SimulatedPeer, { emit, onClose }: LiveSensorContext): void {
    const waiting: number[] = [];
    const deliver = (): void => {
      // By way of the peer's own processor, so that a frozen peer hears it late and a dead one never.
      if (this.cutOff.has(peer)) peer.machine.after(200 * MILLISECOND, deliver);
      else if (this.listeners.has(hear)) for (const payload of waiting.splice(0)) emit(payload);
    };
    const hear = (payload: number): void => {
      if (waiting.push(payload) === 1) peer.machine.after(this.random() * 2 * MILLISECOND, deliver);
    };
    this.listeners.add(hear);
    onClose(() => void this.listeners.delete(hear));
  }
}
