import type { Environment } from "../../engine/task/environment.ts";
import type { DansPeer } from "../dans/peer.ts";
import type { Directory } from "../directory/types.ts";
import type { Effort } from "../membership/effort.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import type { RunMessageType } from "../run/messages.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import type { PeerEvent } from "./deployment.ts";

/** What all the workflows on one peer share. */
export interface PeerParts {
  readonly substrate: Substrate;
  readonly directory: Directory;
  readonly contacts: FailureDetector;
  readonly effort: Effort;
  readonly createExecutor: Environment["createExecutor"];
  /** Throws if the message holds something that cannot be encoded. */
  send(to: PeerId, message: { readonly type: RunMessageType }): void;
  report(event: PeerEvent): void;
  keepTicking(): void;
  dans(): DansPeer;
  /** Runs work on what another peer sent, and reports it if that is malformed. */
  distrusting(work: () => void): void;
}
