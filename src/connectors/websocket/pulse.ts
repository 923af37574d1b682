import type { WebSocket } from "ws";

const PING_INTERVAL_MS = 15_000;

/** A pulled cable closes nothing, so a peer that stays silent after a ping is taken to be gone. */
export function watchPulse(socket: WebSocket): void {
  let isAlive = true;
  const timer = setInterval(() => {
    if (isAlive) socket.ping();
    else socket.terminate();
    isAlive = socket.isPaused;
  }, PING_INTERVAL_MS);
  const hear = (): void => {
    isAlive = true;
  };
  socket.on("pong", hear).on("message", hear);
  socket.on("close", () => clearInterval(timer));
}
