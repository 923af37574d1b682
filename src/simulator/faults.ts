import type { Cancel } from "../core/clock.ts";
import { MistakeError } from "../core/errors.ts";
import { type Random, randomInteger } from "../core/random.ts";
import { suggest } from "../core/suggest.ts";
import { formatDuration, type Micros, parseDuration } from "../core/time.ts";
import type { SimulatedNetwork } from "./network.ts";
import type { SimulatedPeer } from "./peer.ts";

/** Each kind, with an example of it. */
const EXAMPLES = {
  crash: "crash:2@5s",
  freeze: "freeze:2@5s+3s",
  join: "join@5s",
  partition: "partition:1,2@5s+3s",
  cut: "cut:1,2@5s+3s",
  loss: "loss:5%",
  delay: "delay:50ms@5s+3s",
  skew: "skew:2s",
} as const;

const FORM = /^([^:@+]*)(?::([^@+]*))?(?:@([^+]*))?(?:\+(.*))?$/;

export interface Fault {
  readonly written: string;
  readonly kind: keyof typeof EXAMPLES;
  /** Peers by number, or by the name of a node that they run when the fault strikes. */
  readonly targets: readonly (number | string)[];
  /** A share for `loss`, and a span for `delay` and `skew`. */
  readonly amount: number;
  /** From the first object. */
  readonly start: Micros;
  readonly span: Micros;
}

/** Reads `KIND[:WHAT][@START][+SPAN]`. `nodes` and `peers` are what it may name. */
export function parseFault(written: string, nodes: readonly string[], peers: number): Fault {
  const [, name = written, what, writtenStart, writtenSpan] = FORM.exec(written.trim()) ?? [];
  const kind = name as Fault["kind"];
  const mistake = (message: string, hint = `Write it like ${EXAMPLES[kind]}.`): MistakeError =>
    new MistakeError({ message: `--fault ${written}: ${message}`, hint });
  if (!Object.hasOwn(EXAMPLES, name))
    throw mistake("There is no such fault.", suggest(name, Object.keys(EXAMPLES)));
  const duration = (text: string | undefined, absent: Micros | undefined): Micros => {
    const span = text === undefined ? absent : parseDuration(text);
    if (span === undefined || span < 0)
      throw mistake(text ? `"${text}" is not a duration.` : "A duration is missing.");
    return span;
  };
  const target = (text: string): number | string => {
    if (nodes.includes(text)) return text;
    if (!/^\d+$/.test(text)) throw mistake(`There is no node "${text}".`, suggest(text, nodes));
    if (Number(text) < peers) return Number(text);
    throw mistake(`There is no peer ${text}.`, `Peers are numbered from 0 to ${peers - 1}.`);
  };
  const fault = {
    written,
    kind,
    targets: [],
    amount: 0,
    start: duration(writtenStart, 0),
    span: duration(writtenSpan, Infinity),
  };
  if (writtenSpan !== undefined && ["crash", "join", "skew"].includes(kind))
    throw mistake(`A ${kind} has no end.`);
  if (kind === "delay" || kind === "skew") return { ...fault, amount: duration(what, undefined) };
  if (kind === "loss") {
    const amount = what?.endsWith("%") ? Number(what.slice(0, -1)) / 100 : Number(what);
    if (amount > 0 && amount <= 1) return { ...fault, amount };
    throw mistake("The share of messages to lose must be above 0 and at most 100%.");
  }
  const targets = what === undefined ? [] : what.split(",").map((text) => target(text.trim()));
  if (kind === "join" && targets.length > 0) throw mistake("A join names no peer.");
  if (kind === "cut" && targets.length !== 2) throw mistake("A cut names a sender and a receiver.");
  return { ...fault, targets };
}

/** What faults strike. */
export interface Scene {
  readonly network: SimulatedNetwork;
  readonly random: Random;
  ownerOf(node: string): SimulatedPeer | undefined;
  /** Whom a fault that names nobody may strike. */
  victims(): readonly SimulatedPeer[];
  join(): SimulatedPeer;
}

/** Strikes now, and says in words what it did. */
export function strike(fault: Fault, scene: Scene): string {
  const { network, random } = scene;
  const { kind, amount, span } = fault;
  const lasting = (end: Cancel | undefined, deed: string): string => {
    if (span === Infinity) return deed;
    if (end) network.clock.at(network.clock.now() + span, end);
    return `${deed} for ${formatDuration(span)}`;
  };
  if (kind === "join") return `peer ${scene.join().machine.index} joined`;
  if (kind === "loss")
    return lasting(network.lose(amount), `${Number((100 * amount).toPrecision(6))}% of messages were lost`);
  if (kind === "delay")
    return lasting(network.delay(amount), `messages took up to ${formatDuration(amount)} longer`);
  if (kind === "skew") {
    for (const peer of network.peers) peer.skew(randomInteger(random, -amount, amount));
    return `clocks went up to ${formatDuration(amount)} wrong`;
  }
  const peers = targetsOf(fault, scene);
  const [first, second] = peers;
  if (!first || (kind === "cut" && !second)) return `${fault.written} found no peer to strike`;
  const who = `${peers.length > 1 ? "peers" : "peer"} ${peers.map((peer) => peer.machine.index).join(", ")}`;
  if (kind === "cut" && second) {
    return lasting(
      network.cut(first, second),
      `peer ${first.machine.index} could not reach peer ${second.machine.index}`,
    );
  }
  if (kind === "partition") return lasting(network.partition(peers), `a partition cut off ${who}`);
  for (const peer of peers) {
    if (kind === "crash") peer.crash();
    else peer.freeze(span);
  }
  return kind === "crash" ? `${who} crashed` : lasting(undefined, `${who} froze`);
}

function targetsOf({ targets }: Fault, scene: Scene): SimulatedPeer[] {
  const victims = targets.length === 0 ? scene.victims() : [];
  const named = targets.map((target) =>
    typeof target === "number" ? scene.network.peers[target] : scene.ownerOf(target),
  );
  return [...named, victims[randomInteger(scene.random, 0, victims.length - 1)]].filter(
    (peer) => peer !== undefined,
  );
}
