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
  private readonly formerLevels = new Map<number, Micros>();

  constructor(substrate: Substrate, directory: Directory, pool: string, anchor: number, dimensions: number) {
    this.substrate = substrate;
    this.pool = pool;
    this.view = directory.view(pool, anchor);
    const restructure = (): void => {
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

  close(): void {
    this.view.close();
  }
}
