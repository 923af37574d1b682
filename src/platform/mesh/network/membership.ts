import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { learnName, type PeerId } from "../../../cluster/substrate.ts";
import type { Cancel } from "../../../core/clock.ts";
import { FaultError, MistakeError, messageOf } from "../../../core/errors.ts";
import { type Address, addressOf } from "./address.ts";
import { REFUSALS, refusalIn } from "./key-proof.ts";
import { asSeenFrom, CARD, type Card } from "./link.ts";
import type { Libp2pSubstrate } from "./substrate.ts";

/** Up to this size a mesh is fully linked. Beyond it, further links open when they are needed. */
const MOST_NEIGHBOURS = 32;
const MOST_ADDRESSES = 64;
const TICK_MS = 1_000;
const JOIN_RETRY_MS = 250;
/** A member that cannot be reached holds a join up no longer than this. */
const LONGEST_INTRODUCTIONS_MS = 2_000;
/** Long enough for a second try at a link. */
const LONGEST_LINKING_MS = 30_000;
const LOOK_EVERY_MS = 10;
const LONGEST_RETRY_GAP_MS = 10_000;

const MEMBERS = z.object({ cards: z.array(CARD).max(4_096) });

/** An address at which a member is expected, whatever its id is by now. */
interface Haunt {
  readonly isSeed: boolean;
  peer?: PeerId;
  seenAtMs: number;
  triedAtMs: number;
  calling?: Promise<void>;
  failure?: string;
}

const FAILURES: readonly (readonly [RegExp, string])[] = [
  [/ECONNREFUSED/, "nothing listens there"],
  [/ENOTFOUND|EAI_AGAIN/, "there is no such host"],
  [/E(?:HOST|NET)UNREACH/, "there is no route to it"],
  [/abort|time/i, "it does not answer"],
  [/Encryption/, "what answers there is not a Tutti peer"],
];

function describeFailure(error: unknown): string {
  const text = (error instanceof AggregateError ? error.errors : [error]).map(String).join("; ");
  return (
    refusalIn(text)?.split("; ")[0] ?? FAILURES.find(([sign]) => sign.test(text))?.[1] ?? messageOf(error)
  );
}

/** The longer that a peer has been away, the more seldom it is tried. */
function isDue(seenAtMs: number, triedAtMs: number): boolean {
  const now = performance.now();
  return now - triedAtMs >= Math.min(LONGEST_RETRY_GAP_MS, (now - seenAtMs) / 30);
}

/** Keeps a peer linked to the mesh: members introduce each other, and those that are lost are called again. */
export class Membership {
  private readonly substrate: Libp2pSubstrate;
  private readonly haunts = new Map<Address, Haunt>();
  private readonly introduced = new Set<PeerId>();
  private readonly introductions = new Set<Promise<void>>();
  private readonly detach: readonly Cancel[];
  private stopDiscovery: (() => unknown) | undefined;
  private readonly timer = setInterval(() => this.tick(), TICK_MS);

  constructor(substrate: Libp2pSubstrate) {
    this.substrate = substrate;
    this.detach = [
      substrate.handle("link.members", (message, from) => this.meet(MEMBERS.parse(message), from)),
      substrate.onLinked((peer) => this.welcome(peer)),
      substrate.onLinkClosed((peer) => this.introduced.delete(peer)),
    ];
  }

  /** Where members may be found after a restart. */
  get addresses(): Address[] {
    return [...this.haunts].filter(([, { peer }]) => peer !== this.substrate.id).map(([address]) => address);
  }

  /** Calls an address from now on, whenever no link leads to it. */
  expect(address: Address, isSeed = false): Haunt {
    const haunt = this.haunts.get(address) ?? { isSeed, seenAtMs: performance.now(), triedAtMs: -Infinity };
    this.haunts.set(address, haunt);
    if (this.haunts.size > MOST_ADDRESSES) {
      const [stalest] = [...this.haunts]
        .filter(([, each]) => !each.isSeed)
        .sort(([, a], [, b]) => a.seenAtMs - b.seenAtMs);
      if (stalest) this.haunts.delete(stalest[0]);
    }
    return haunt;
  }

  /** Links to the mesh through any address that is expected. Throws if it has seeds, and no member answers. */
  async join(seeds: readonly Address[], patienceMs: number): Promise<void> {
    const tried = seeds.map((address) => ({ address, haunt: this.expect(address, true) }));
    const start = performance.now();
    let deadline = start + patienceMs;
    const isHopeless = ({ peer, failure }: Haunt): boolean =>
      peer === this.substrate.id || refusalIn(failure ?? "") !== undefined;
    // A member that has proved the key is there, however busy. Its link takes a dozen more round trips.
    const isLinking = (): boolean =>
      [...this.substrate.remotes.values()].some(
        ({ isCalling, isDead, card }) => isCalling || !(isDead || card),
      );
    while (
      this.substrate.neighbours().length === 0 &&
      performance.now() < start + patienceMs + LONGEST_LINKING_MS
    ) {
      if (performance.now() >= deadline && !isLinking()) break;
      if (!this.stopDiscovery && [...this.haunts.values()].every(isHopeless)) break;
      for (const [address, haunt] of this.haunts)
        if (performance.now() - haunt.triedAtMs > JOIN_RETRY_MS) this.call(address, haunt);
      const before = performance.now();
      await sleep(LOOK_EVERY_MS);
      // Time for which this process was not given the processor is no evidence against the members.
      deadline += Math.max(0, performance.now() - before - 2 * LOOK_EVERY_MS);
    }
    if (this.substrate.neighbours().length > 0) return this.settle();
    const failed = tried.filter(({ haunt }) => haunt.peer !== this.substrate.id);
    if (failed.length === 0) return;
    const message = failed
      .map(
        ({ address, haunt }) =>
          `Cannot join the mesh at ${address}: ${haunt.failure ?? "it does not answer"}.`,
      )
      .join("\n");
    if (message.includes(REFUSALS.key))
      throw new MistakeError({ message, hint: "Give every peer a copy of the same key file." });
    if (refusalIn(message)) throw new FaultError("refused", message);
    const hint = 'Check that "tutti peer" runs there, that its --listen is not loopback, and the firewall.';
    throw new FaultError("unreachable", `${message}\n  ${hint}`);
  }

  async discover(key: Uint8Array): Promise<void> {
    const { discoverByMulticast } = await import("./mdns.ts");
    this.stopDiscovery = await discoverByMulticast(this.substrate.node, key, (card) => this.hearOf(card));
  }

  close(): void {
    this.stopDiscovery?.();
    clearInterval(this.timer);
    for (const detach of this.detach) detach();
  }

  private async settle(): Promise<void> {
    const deadline = performance.now() + LONGEST_INTRODUCTIONS_MS;
    const isSettled = (): boolean =>
      this.introductions.size === 0 && this.substrate.neighbours().every((peer) => this.introduced.has(peer));
    while (!isSettled() && performance.now() < deadline) await sleep(5);
  }

  private get wantsNeighbours(): boolean {
    const { substrate, introductions } = this;
    return !substrate.card.isMember || substrate.neighbours().length + introductions.size < MOST_NEIGHBOURS;
  }

  private welcome(peer: PeerId): void {
    const card = this.substrate.remotes.get(peer)?.card;
    if (card?.isSettled && card.addresses[0]) this.expect(card.addresses[0]).peer = peer;
    for (const each of new Set([peer, ...this.uncallable()])) this.introduceAllTo(each);
  }

  /** Newcomers cannot call these, so these must learn of the newcomers. */
  private uncallable(): PeerId[] {
    return [...this.substrate.remotes.values()]
      .filter(({ link }) => link?.card.addresses.length === 0)
      .map(({ id }) => id);
  }

  private introduceAllTo(peer: PeerId): void {
    const members = [...this.substrate.remotes.values()].filter(({ isResponsive }) => isResponsive);
    const cards = members.flatMap(({ card }) => (card?.isMember ? [card] : []));
    this.substrate.send(peer, { type: "link.members", cards }, "control");
  }

  private meet({ cards }: z.infer<typeof MEMBERS>, from: PeerId): void {
    const via = this.substrate.remotes.get(from)?.link?.connection.remoteAddr;
    this.introduced.add(from);
    if (via) for (const card of cards) this.hearOf(asSeenFrom(addressOf(via), card), from);
  }

  private hearOf(card: Card, introducer?: PeerId): void {
    if (card.id === this.substrate.id) return;
    if (card.name !== undefined) learnName(card.id, card.name);
    const remote = this.substrate.remote(card.id);
    if (remote.link) return;
    // A member may be known by several addresses, and may have moved to another network.
    const addresses = [...new Set([...card.addresses, ...(remote.card?.addresses ?? [])])].slice(
      0,
      MOST_ADDRESSES / 2,
    );
    remote.card = { ...card, addresses };
    remote.seenAtMs = performance.now();
    remote.introducer = introducer ?? remote.introducer;
    if (remote.failedAtMs > -Infinity || !this.wantsNeighbours) return;
    const calling = remote.call();
    this.introductions.add(calling);
    void calling.then(() => this.introductions.delete(calling));
  }

  private call(address: Address, haunt: Haunt): void {
    if (haunt.calling || haunt.peer === this.substrate.id) return;
    haunt.triedAtMs = performance.now();
    haunt.calling = this.substrate
      .linkTo(address)
      .then(
        (peer) => void Object.assign(haunt, { peer, failure: undefined }),
        (error) => {
          haunt.failure = describeFailure(error);
          if (/dial self/.test(String(error?.errors))) haunt.peer = this.substrate.id;
        },
      )
      .finally(() => {
        haunt.calling = undefined;
      });
  }

  private tick(): void {
    const { remotes } = this.substrate;
    const neighbours = this.substrate.neighbours();
    const listener = neighbours[Math.floor(Math.random() * neighbours.length)];
    for (const peer of new Set([listener ?? [], this.uncallable()].flat())) this.introduceAllTo(peer);
    for (const [address, haunt] of this.haunts) {
      if (remotes.get(haunt.peer ?? "")?.link) haunt.seenAtMs = performance.now();
      else if (this.wantsNeighbours && isDue(haunt.seenAtMs, haunt.triedAtMs)) this.call(address, haunt);
    }
    for (const remote of remotes.values()) {
      const isLost = remote.card?.isMember && !remote.link && !remote.isDead;
      if (isLost && this.wantsNeighbours && isDue(remote.seenAtMs, remote.failedAtMs)) void remote.call();
    }
  }
}
