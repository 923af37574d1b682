import type { Cancel } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import { type Cell, cellKey } from "../directory/grid.ts";
import { type Directory, type PoolView, VIEW_SIZE } from "../directory/types.ts";
import { bitLength } from "../ring.ts";
import type { PeerId, Substrate } from "../substrate.ts";

/** A pool as DANS searches it. */
export interface Grid {
  /** The grids to search, each `2 ** level` wide. There are two while the pool is being restructured. */
  levels(): readonly number[];
  poolSize(): number;
  /** Calls back, perhaps at once, when all senders can be expected to find the same instances. */
  whenReady(callback: () => void): void;
  find(cell: Cell, found: (instances: readonly PeerId[]) => void): void;
  close(): void;
}

/** The width that puts about one instance in each cell (3.1.3). A pool that a view holds whole is one cell. */
export function levelFor(poolSize: number, dimensions: number): number {
  return poolSize < VIEW_SIZE ? 0 : Math.floor(bitLength(poolSize) / dimensions);
}

/**
 * The grid of a pool in the directory. Instances list themselves at all widths near the right one, so only
 * a node's senders need to agree, and they do because they judge the pool's size from the same view. They
 * see it change at different moments, so for one lease each searches at the former width as well.
 */
export class PoolGrid implements Grid {
  private readonly substrate: Substrate;
  private readonly pool: string;
  private readonly view: PoolView;
  private level = 0;
  /** Absent once the grid is ready. */
  private held: (() => void)[] | undefined = [];
  private cancelRelease: Cancel | undefined;
  private readonly formerLevels = new Map<number, Micros>();

  constructor(substrate: Substrate, directory: Directory, pool: string, anchor: number, dimensions: number) {
    this.substrate = substrate;
    this.pool = pool;
    this.view = directory.view(pool, anchor);
    // An empty pool is waited for no longer than it takes to hear of one.
    const giveUpAt = substrate.clock.now() + directory.timing().lease;
    const restructure = (): void => {
      const members = this.view.members();
      this.releaseAt(
        members.length > 0 ? Math.min(...members.map(({ activeFrom }) => activeFrom)) : giveUpAt,
      );
      this.formerLevels.set(this.level, substrate.clock.now() + directory.timing().lease);
      this.level = levelFor(this.poolSize(), dimensions);
      this.formerLevels.delete(this.level);
    };
    this.view.onChange(restructure);
    restructure();
  }

  levels(): readonly number[] {
    const now = this.substrate.clock.now();
    return [this.level, ...[...this.formerLevels].filter(([, until]) => until > now).map(([level]) => level)];
  }

  poolSize(): number {
    return this.view.estimateSize();
  }

  find(cell: Cell, found: (instances: readonly PeerId[]) => void): void {
    const members = this.view.members();
    if (cell.depth > 0 || members.length === 0) this.substrate.find(cellKey(this.pool, cell), found);
    else found(members.map(({ id }) => id));
  }

  whenReady(callback: () => void): void {
    if (this.held) this.held.push(callback);
    else callback();
  }

  close(): void {
    this.cancelRelease?.();
    this.view.close();
  }

  private releaseAt(time: Micros): void {
    const { held } = this;
    if (!held) return;
    this.cancelRelease?.();
    this.cancelRelease = this.substrate.clock.at(time, () => {
      this.held = undefined;
      for (const callback of held) callback();
    });
  }
}
