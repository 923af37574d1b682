import { availableParallelism, hostname } from "node:os";
import { join } from "node:path";
import type { PeerHost } from "../../cluster/deploy/hosting.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { readAmount } from "../../workflow/read.ts";
import { machineMemory } from "../guard/memory.ts";
import { keepState } from "../state/keep-state.ts";
import { THREADS } from "../worker/threads.ts";
import { Grants } from "./grants.ts";
import { OperatorFolders } from "./operator-folders.ts";
import type { Offer } from "./screen.ts";
import { screen } from "./screen.ts";
import type { MeshOptions } from "./types.ts";

export interface HostOptions extends MeshOptions {
  /** The file that the options came from. Whatever could write it could grant itself anything. */
  readonly settings?: string;
}

function offerOf({
  key,
  tags = [],
  operators = [],
  allow = [],
  bandwidth,
  state,
  settings,
}: HostOptions): Offer {
  const place = new Place(new Mistakes()).at("bandwidth");
  const profile = {
    tags,
    cores: availableParallelism(),
    memory: machineMemory(),
    bandwidth: readAmount(bandwidth, place, "bytesPerSecond"),
  };
  place.mistakes.throwIfAny();
  return {
    profile,
    grants: new Grants(allow, {
      secret: state === undefined ? [key] : [key, state],
      readOnly: [operators, settings ?? []].flat(),
    }),
    operators: new OperatorFolders(operators),
  };
}

/** What this machine has, and lets workflows use. */
export function hostOf(options: HostOptions, code?: Offer["code"]): PeerHost {
  const offer = { ...offerOf(options), code };
  const { state } = options;
  return {
    hostName: hostname(),
    profile: offer.profile,
    threads: THREADS,
    screen: (publication) => screen(publication, offer),
    hideValues: (text) => offer.grants.hideValues(text),
    keepState:
      state === undefined
        ? undefined
        : (run, isDeployed) => keepState(run, isDeployed ? join(state, "deployed") : state),
  };
}
