import type { PeerId } from "../../cluster/substrate.ts";
import { hashText } from "../../core/hash.ts";
import { type ChordNode, LOOKUP, STORE } from "./node.ts";

/** In periods of the ring's upkeep. */
const RENEWAL_PERIODS = 8;
const RECORD_PERIODS = 20;
const ATTEMPTS = 3;

/** Stores a provider record at the key's successor, and a replica at the next, for as long as it is wanted. */
export function publish(node: ChordNode, key: string, isWanted: () => boolean): void {
  if (!isWanted()) return;
  const { period, upkeep } = node.settings;
  const expiresAt = upkeep ? node.machine.trueTime() + RECORD_PERIODS * period : Infinity;
  const record = { key, provider: node.id, expiresAt };
  const store = (owner: ChordNode): true => {
    owner.records.put(record);
    const replica = owner.successors[0];
    if (replica) owner.tell(replica, STORE, () => replica.records.put(record));
    return true;
  };
  request(node, key, STORE, store, (stored) => {
    if (!upkeep) return;
    node.machine.after((stored ? RENEWAL_PERIODS : 1) * period, () => publish(node, key, isWanted));
  });
}

export function lookUp(node: ChordNode, key: string, found: (providers: readonly PeerId[]) => void): void {
  const read = (owner: ChordNode): PeerId[] => owner.records.providers(key, owner.machine.trueTime());
  request(node, key, LOOKUP, read, (providers) => node.machine.defer(() => found(providers ?? [])));
}

/** Runs `serve` on the key's successor and brings back its answer, or nothing after a few attempts. */
function request<Answer>(
  node: ChordNode,
  key: string,
  parcel: typeof LOOKUP,
  serve: (owner: ChordNode) => Answer,
  done: (answer: Answer | undefined) => void,
): void {
  let finished = false;
  const finish = (answer?: Answer): void => {
    if (finished) return;
    finished = true;
    done(answer);
  };
  const arrive = (owner: ChordNode): void => {
    const answer = serve(owner);
    owner.tell(node, parcel, () => finish(answer));
  };
  const attempt = (attempts: number): void => {
    if (attempts === ATTEMPTS) finish();
    if (!finished) node.route({ position: hashText(key), parcel, careful: attempts > 0, arrive });
    if (!finished) node.machine.after(node.settings.lookupTimeout, () => attempt(attempts + 1));
  };
  attempt(0);
}
