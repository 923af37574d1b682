import type { Micros } from "../../core/time.ts";
import { type Held, Layer, Layout, lookFromHeld } from "./layer.ts";
import { type Look, UNSET } from "./look.ts";
import type { Patch } from "./patch.ts";

const MOST_KEYS = 256;

/** What a node keeps for each key, so that another process can show its levels again. */
export interface PlaybackState {
  held: Held | undefined;
  master: number;
  blackout: boolean;
  /** Counts the node's looks, to tell which key's copy is the newest. */
  revision: number;
  /** When a level was last set, by the run's clock. */
  setAt: Micros;
}

/** Moves levels along with the names that they were set by. A name covers the places up to the next name. */
function renamedRow(row: readonly number[], before: Patch, after: Patch): number[] {
  const names = new Map([...before.named.values()].map(({ name, places }) => [places[0] as number, name]));
  const moved: number[] = [];
  let shift: number | undefined = 0;
  for (const [place, level] of row.entries()) {
    const name = names.get(place);
    if (name !== undefined) {
      const start = after.named.get(name)?.places[0];
      shift = start === undefined ? undefined : start - place;
    }
    if (shift !== undefined && level !== UNSET) moved[place + shift] = level;
  }
  return Array.from(moved, (level) => level ?? UNSET);
}

/** All the levels that one node holds: a layer, or with `merge: highest` one for each key, under a master. */
export class Playback {
  readonly layout: Layout;
  private readonly layers = new Map<string | undefined, Layer>();
  private readonly warn: (message: string) => void;
  private master = 1;
  private blackout = false;
  private revision = 0;
  private setAt: Micros = 0;
  private showsFailsafe = false;

  constructor(patch: Patch, warn: (message: string) => void) {
    this.layout = new Layout(patch);
    this.warn = warn;
    this.layers.set(undefined, new Layer(this.layout));
  }

  /** Whether any look has been set, resumed or taken over. */
  get isUsed(): boolean {
    return this.revision > 0;
  }

  painted(): Layer[] {
    const layers = [...this.layers.values()];
    for (const layer of layers) layer.paint(this.blackout ? 0 : this.master);
    return layers;
  }

  /** `setAt` is absent for a look that moves only the master or the blackout. */
  set(look: Look, key: string | undefined, setAt: Micros | undefined): PlaybackState {
    const { master = this.master, blackout = this.blackout } = look;
    Object.assign(this, { master, blackout, setAt: setAt ?? this.setAt, revision: this.revision + 1 });
    if (setAt !== undefined) this.layerToSet(key).set(look);
    const layer = this.layers.get(this.layerKey(key));
    if (layer) layer.revision = this.revision;
    const state = { held: layer?.held, master, blackout, revision: this.revision, setAt: this.setAt };
    // Keys that share a layer would otherwise each save a copy of it.
    if (layer?.savedIn) layer.savedIn.held = undefined;
    if (layer) layer.savedIn = state;
    return state;
  }

  /**
   * Shows what a key's state holds, unless newer is here already, and says whether it did. Levels that were set
   * before `since` stay off.
   */
  resume(state: Partial<PlaybackState>, key: string | undefined, since: Micros): boolean {
    const { held, master = 1, blackout = false, revision = 0, setAt = 0 } = state;
    const isNewest = revision > this.revision;
    if (isNewest) Object.assign(this, { master, blackout, revision, setAt });
    const shownRevision = this.layers.get(this.layerKey(key))?.revision ?? 0;
    if (!held || setAt < since || revision <= shownRevision) return isNewest;
    const layer = this.layerToSet(key);
    layer.set(lookFromHeld(held, this.layout.patch));
    layer.revision = revision;
    return true;
  }

  /** Takes on the levels of the same node as it was before an edit. */
  inherit(earlier: Playback): void {
    const { master, blackout, revision, setAt, showsFailsafe } = earlier;
    Object.assign(this, { master, blackout, revision, setAt });
    if (showsFailsafe) return;
    const { patch } = this.layout;
    for (const [key, { held }] of earlier.layers) {
      const row = renamedRow(held.row, earlier.layout.patch, patch);
      this.layerToSet(key).set(lookFromHeld({ ...held, row }, patch));
    }
  }

  /** Shows this look alone. The other channels that were set go to 0, and fixtures to their defaults. */
  showFailsafe(look: Look): void {
    const layer = new Layer(this.layout);
    for (const { held } of this.layers.values()) {
      layer.set({ rows: [{ place: 0, levels: held.row.map((level) => Math.min(level, 0)) }], fixtures: [] });
    }
    layer.set(look);
    layer.revision = this.revision;
    this.layers.clear();
    this.layers.set(undefined, layer);
    this.showsFailsafe = true;
  }

  /** For the last look of a run, which no master can change afterwards. */
  resetMasters({ master = 1, blackout = false }: Look): void {
    Object.assign(this, { master, blackout });
  }

  private layerKey(key: string | undefined): string | undefined {
    return this.layout.patch.params.merge === "highest" ? key : undefined;
  }

  private layerToSet(key: string | undefined): Layer {
    const layerKey = this.layerKey(key);
    // As a layer of its own, the failsafe look would be a floor under every key's levels.
    if (this.showsFailsafe && layerKey !== undefined) this.layers.set(undefined, new Layer(this.layout));
    this.showsFailsafe = false;
    const layer = this.layers.get(layerKey) ?? new Layer(this.layout);
    if (layerKey === undefined) return layer;
    // The map's order is that of use.
    this.layers.delete(layerKey);
    this.layers.set(layerKey, layer);
    if (this.layers.size > MOST_KEYS + 1) {
      const [, oldest] = this.layers.keys();
      this.layers.delete(oldest);
      this.warn(`over ${MOST_KEYS} keys hold levels, so those of the longest unused are released`);
    }
    return layer;
  }
}
