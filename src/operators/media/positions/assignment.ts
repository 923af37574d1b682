/** `costs[row][column]`, where `Infinity` forbids the pair. */
export type Costs = readonly (readonly number[])[];

/** Gives each row's column, or -1, taking the cheapest pairs first. */
export function assignGreedily(costs: Costs): number[] {
  const pairs: { row: number; column: number; cost: number }[] = [];
  costs.forEach((line, row) => {
    line.forEach((cost, column) => {
      if (cost < Infinity) pairs.push({ row, column, cost });
    });
  });
  const chosen = costs.map(() => -1);
  const taken = new Set<number>();
  for (const { row, column } of pairs.sort((a, b) => a.cost - b.cost)) {
    if (chosen[row] !== -1 || taken.has(column)) continue;
    chosen[row] = column;
    taken.add(column);
  }
  return chosen;
}

/**
 * Gives each row's column, or -1 at the price `unpaired`, for the least total. This is the Hungarian method by
 * shortest augmenting paths, where each row has a spare column of its own.
 */
export function assignOptimally(costs: Costs, unpaired: number): number[] {
  const real = costs[0]?.length ?? 0;
  const columns = real + costs.length;
  const rowPrice = new Float64Array(costs.length);
  const columnPrice = new Float64Array(columns + 1);
  // The last entry stands for the start of each path.
  const owner = new Int32Array(columns + 1).fill(-1);
  const cameFrom = new Int32Array(columns);
  const slack = new Float64Array(columns);
  const reached = new Uint8Array(columns + 1);
  for (let newRow = 0; newRow < costs.length; newRow++) {
    slack.fill(Infinity);
    reached.fill(0);
    let at = columns;
    owner[at] = newRow;
    while (owner[at] !== -1) {
      reached[at] = 1;
      const row = owner[at] as number;
      const line = costs[row] as readonly number[];
      let [least, next] = [Infinity, -1];
      for (let column = 0; column < columns; column++) {
        if (reached[column]) continue;
        const cost = column < real ? (line[column] as number) : column === real + row ? unpaired : Infinity;
        const reduced = cost - (rowPrice[row] as number) - (columnPrice[column] as number);
        if (reduced < (slack[column] as number)) {
          slack[column] = reduced;
          cameFrom[column] = at;
        }
        if ((slack[column] as number) < least) [least, next] = [slack[column] as number, column];
      }
      for (let column = 0; column <= columns; column++) {
        if (reached[column]) {
          (rowPrice[owner[column] as number] as number) += least;
          (columnPrice[column] as number) -= least;
        } else (slack[column] as number) -= least;
      }
      at = next;
    }
    for (; at !== columns; at = cameFrom[at] as number) owner[at] = owner[cameFrom[at] as number] as number;
  }
  const chosen = costs.map(() => -1);
  for (let column = 0; column < real; column++) {
    if (owner[column] !== -1) chosen[owner[column] as number] = column;
  }
  return chosen;
}

export function assign(pairing: "optimal" | "greedy", costs: Costs, unpaired: number): number[] {
  return pairing === "greedy" ? assignGreedily(costs) : assignOptimally(costs, unpaired);
}
