import { setNewest } from "../../core/recent.ts";

/** Far more peers, or links between them, than one workflow uses at a time. New ones keep coming for as long as it runs. */
const MOST_REMEMBERED = 1_024;

/** Notes something of a peer or a link, within that bound. */
export function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
  setNewest(map, key, value, MOST_REMEMBERED);
}
