import { z } from "zod";
import type { Cancel } from "../../core/clock.ts";
import { hashText } from "../../core/hash.ts";
import { SECOND } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import {
  ENTRY,
  ENTRY_STATUS,
  type Entry,
  type Phase,
  type Publication,
  statusOf,
  supersedes,
} from "./entry.ts";

const COMPARE_EVERY = SECOND;

const DIGEST = z.object({ digest: z.number() });
const INDEX = z.object({ statuses: z.array(ENTRY_STATUS) });
const ENTRIES = z.object({ entries: z.array(ENTRY) });

/**
 * The deployed workflows, of which every peer holds a copy. Neighbours compare digests, and where those differ
 * each sends the other what is newer. A handler throws at a malformed message.
 */
export class Registry {
  private readonly substrate: Substrate;
  private readonly byName = new Map<string, Entry>();
  private readonly detach: readonly Cancel[];
  private onChange: ((entry: Entry) => void) | undefined;
  private digest = 0;
  private cancelTimer: Cancel | undefined;

  constructor(substrate: Substrate) {
    this.substrate = substrate;
    this.detach = [
      substrate.handle("registry.digest", (message, from) => {
        if (DIGEST.parse(message).digest !== this.digest) this.pullFrom(from);
      }),
      substrate.handle("registry.index", (message, from) => {
        const theirs = new Map(INDEX.parse(message).statuses.map((status) => [status.name, status]));
        const newer = this.entries().filter((entry) => supersedes(entry, theirs.get(entry.name)));
        if (newer.length > 0) this.push(from, newer);
      }),
      substrate.handle("registry.entries", (message) => {
        if (this.merge(ENTRIES.parse(message).entries)) this.compare();
      }),
    ];
    this.compare();
  }

  /** Tells the one listener of each entry that there is, and of each change from now on. */
  follow(onChange: (entry: Entry) => void): void {
    this.onChange = onChange;
    for (const entry of this.entries()) onChange(entry);
  }

  entries(): Entry[] {
    return [...this.byName.values()];
  }

  get(name: string): Entry | undefined {
    return this.byName.get(name);
  }

  /** The serial outranks all that this peer knows, whatever its clock says, and else goes by the time. */
  deploy(publication: Publication): Entry {
    const { name, version } = publication;
    const serial = Math.max((this.get(name)?.serial ?? 0) + 1, this.substrate.clock.now());
    return this.announce({ name, serial, version, phase: "running", publication });
  }

  /** Changes nothing if another version has been deployed since. */
  end(name: string, version: string, phase: Exclude<Phase, "running">): void {
    const entry = this.get(name);
    if (entry?.version === version) this.announce({ ...statusOf(entry), phase });
  }

  /** Takes in entries from another peer or from disk, and says whether any was news. */
  merge(entries: readonly Entry[]): boolean {
    const news = entries.filter(
      (entry) => supersedes(entry, this.get(entry.name)) && this.byName.set(entry.name, entry),
    );
    if (news.length === 0) return false;
    const statuses = this.entries().map((entry) => JSON.stringify(statusOf(entry)));
    this.digest = hashText(statuses.sort().join());
    for (const entry of news) this.onChange?.(entry);
    return true;
  }

  pullFrom(peer: PeerId): void {
    this.substrate.send(peer, { type: "registry.index", statuses: this.entries().map(statusOf) }, "control");
  }

  close(): void {
    this.cancelTimer?.();
    for (const detach of this.detach) detach();
  }

  private announce(entry: Entry): Entry {
    if (this.merge([entry])) for (const peer of this.substrate.neighbours()) this.push(peer, [entry]);
    return entry;
  }

  private push(peer: PeerId, entries: readonly Entry[]): void {
    this.substrate.send(peer, { type: "registry.entries", entries }, "control");
  }

  private compare(): void {
    const { substrate, digest } = this;
    this.cancelTimer?.();
    this.cancelTimer = substrate.clock.at(substrate.clock.now() + COMPARE_EVERY, () => this.compare());
    if (this.byName.size === 0) return;
    for (const peer of substrate.neighbours())
      substrate.send(peer, { type: "registry.digest", digest }, "control");
  }
}
