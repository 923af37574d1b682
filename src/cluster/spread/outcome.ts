import type { Outlet } from "../../engine/channel/outlet.ts";
import type { Ports } from "../../engine/channel/ports.ts";
import { type Parcel, unpackParcels } from "../channel/batch.ts";
import { expectWellFormed } from "../run/malformed.ts";
import type { PackedOutcome } from "../run/messages.ts";

export interface Result extends Parcel {
  readonly outlet: Outlet;
}

/** What a call on another peer emitted, each with the outlet that it leaves by here. */
export function readOutcome(outcome: PackedOutcome, ports: Ports): Result[] {
  const known = ports.counts();
  return unpackParcels(outcome.batch).map((parcel, index) => {
    const port = outcome.ports[index];
    expectWellFormed(port !== undefined && Object.hasOwn(known, port), "a result has no port");
    return { ...parcel, outlet: ports.named(port) };
  });
}
