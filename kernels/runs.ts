// A detector marks a row's samples with a bit each, and then lists the runs of marks.

/** Marks sixteen samples from `column` on, by two vectors whose lanes are all ones or all zeros. */
export function mark(marks: usize, column: i32, first: v128, second: v128): void {
  store<u16>(marks + (column >> 3), i8x16.bitmask(i8x16.narrow_i16x8_s(first, second)));
}

export function clearMarks(marks: usize, columns: i32): void {
  let column = 0;
  do {
    v128.store(marks + (column >> 3), i8x16.splat(0));
    column += 128;
  } while (column < columns);
}

/** Writes each column where a run starts or ends to `edges`, and returns how many there are. */
export function listEdges(marks: usize, columns: i32, edges: usize): i32 {
  // Clearing what lies past the row also ends its last run.
  const last = marks + ((columns >> 6) << 3);
  store<u64>(last, load<u64>(last) & ((u64(1) << u64(columns & 63)) - 1));
  let count = 0;
  let before: u64 = 0;
  for (let column = 0; column <= columns; column += 64) {
    const word = load<u64>(marks + (column >> 3));
    if ((word | before) === 0) continue;
    for (let changes = word ^ ((word << 1) | before); changes !== 0; changes &= changes - 1) {
      store<i32>(edges + (count++ << 2), column + i32(ctz(changes)));
    }
    before = word >> 63;
  }
  return count;
}
