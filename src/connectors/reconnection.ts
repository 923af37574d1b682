import type { NodeContext } from "../core/context.ts";
import { FaultError } from "../core/errors.ts";
import { hidePasswords } from "../core/redact.ts";
import { causeOf } from "./cause.ts";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3_000;
/** A connection that lasts less than this has not shown that the trouble is over. */
const STEADY_MS = 5_000;

/** One connection's reports. Each attempt ends with `lost`, and what it says after that is ignored. */
export interface Attempt {
  up(): void;
  /** `refused` marks what waiting will not mend, such as a wrong password. */
  lost(cause: unknown, refused?: boolean): void;
}

/** Whoever is told how a connection fares: a node, or all the nodes that share it. */
export type Reporter = Pick<NodeContext<unknown>, "live" | "note" | "warn" | "setStatus" | "fail">;

function isCertificateError(error: unknown): boolean {
  return /CERT|_SSL_|_OSSL_|UNABLE_TO_VERIFY/.test(String((error as NodeJS.ErrnoException)?.code));
}

/**
 * Keeps a connection up, and gives a function that stops trying. It settles after the first attempt, and
 * throws if that was refused. Recorded input may lose nothing, so there any outage ends the run.
 */
export function keepConnected(
  context: Reporter,
  url: string,
  connect: (attempt: Attempt) => void,
): Promise<() => void> {
  return new Promise((resolve, reject) => {
    let delayMs = FIRST_DELAY_MS;
    let timer: NodeJS.Timeout | undefined;
    let state: "starting" | "online" | "offline" | "stopped" = "starting";
    const stop = (): void => {
      state = "stopped";
      clearTimeout(timer);
    };

    function recover(cause: unknown, refused: boolean): void {
      const what = state === "online" ? "lost the connection to" : "cannot connect to";
      const message = hidePasswords(`${what} ${url}: ${causeOf(cause)}`);
      if (!context.live || (refused && state === "starting")) {
        const report = state === "starting" ? reject : context.fail;
        stop();
        report(new FaultError("connection-failed", message));
        return;
      }
      if (state !== "offline" || refused) context.warn(`${message}. Trying again until it is back`);
      state = "offline";
      context.setStatus("offline");
      timer = setTimeout(tryOnce, delayMs);
      delayMs = Math.min(2 * delayMs, LONGEST_DELAY_MS);
      resolve(stop);
    }

    function tryOnce(): void {
      let isOver = false;
      let upAt = Infinity;
      const attempt: Attempt = {
        up(): void {
          if (isOver || state === "stopped") return;
          context.note(hidePasswords(`${state === "offline" ? "back on" : "connected to"} ${url}`));
          context.setStatus();
          state = "online";
          upAt = performance.now();
          resolve(stop);
        },
        lost(cause, refused = isCertificateError(cause)): void {
          if (isOver || state === "stopped") return;
          isOver = true;
          if (performance.now() - upAt > STEADY_MS) delayMs = FIRST_DELAY_MS;
          recover(cause, refused);
        },
      };
      try {
        connect(attempt);
      } catch (error) {
        attempt.lost(error, true);
      }
    }

    tryOnce();
  });
}
