/** Whole numbers for identities. An identity keeps its number, gets the one it wishes, or gets the lowest free one. */
export function numbersFor<Identity>(
  wishes: ReadonlyMap<Identity, unknown>,
  before: ReadonlyMap<Identity, number>,
  highest: number,
  reserved: Iterable<number> = [],
): Map<Identity, number> {
  const numbers = new Map<Identity, number>();
  const taken = new Set(reserved);
  const offer = (identity: Identity, number: unknown): void => {
    if (numbers.has(identity) || typeof number !== "number" || taken.has(number)) return;
    if (!Number.isInteger(number) || number < 0 || number > highest) return;
    numbers.set(identity, number);
    taken.add(number);
  };
  for (const identity of wishes.keys()) offer(identity, before.get(identity));
  for (const [identity, wish] of wishes) offer(identity, wish);
  // One that has only just become free would look like a leap of whoever had it.
  for (const number of before.values()) taken.add(number);
  let next = 1;
  for (const identity of wishes.keys())
    while (!numbers.has(identity) && next <= highest) offer(identity, next++);
  return numbers;
}
