/** Far more peers, or links between them, than one workflow uses at a time. New ones keep coming for as long as it runs. */
const MOST_REMEMBERED = 1_024;

/** Sets an entry, and forgets the one that was set longest ago if there are too many. */
export function remember<Key, Value>(
  map: Map<Key, Value>,
  key: Key,
  value: Value,
  most = MOST_REMEMBERED,
): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as Key);
}
