import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { messageOf } from "../../core/errors.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { type Greeting, ownSocket, PROTOCOL_VERSION } from "./sockets.ts";

const MOST_WATCHERS = 16;
/** Longer paths are cut short by the system, without a word. */
const LONGEST_SOCKET_PATH = 103;

/** A watcher that does not read is sent nothing, and nothing that it does can end the run. */
function serve(socket: Socket, run: RunHandle): void {
  const send = (message: object): void => void socket.write(`${JSON.stringify(message)}\n`);
  const refuse = (error: unknown): void =>
    void socket.end(`${JSON.stringify({ error: messageOf(error) })}\n`);
  const watch = async (output: string): Promise<void> => {
    const { LOOK_EVERY_MS, Sightings } = await import("./sightings.ts");
    const sightings = new Sightings(run, output);
    const timer = setInterval(() => {
      if (socket.writable) return socket.writableLength === 0 && send(sightings.look());
      clearInterval(timer);
      sightings.close();
    }, LOOK_EVERY_MS).unref();
  };
  const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
  lines.once("line", (output) => watch(output).catch(refuse));
  const greeting: Greeting = {
    version: PROTOCOL_VERSION,
    workflow: run.workflow.name,
    pid: process.pid,
    nodes: Object.keys(run.stats().nodes),
  };
  send(greeting);
}

/** Lets `tutti watch` reach a run until it ends. It does not keep the process alive. */
export function offerToWatchers(run: RunHandle, onTrouble: (message: string) => void): void {
  const sockets = new Set<Socket>();
  const complain = (error: unknown): void =>
    onTrouble(`"tutti watch" cannot reach this run: ${messageOf(error)}`);
  const server = createServer((socket) => {
    sockets.add(socket.unref());
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
    serve(socket, run);
  });
  server.maxConnections = MOST_WATCHERS;
  try {
    const path = ownSocket();
    if (Buffer.byteLength(path) > LONGEST_SOCKET_PATH) throw new Error(`${path} is too long for a socket.`);
    server.on("error", complain).listen(path).unref();
  } catch (error) {
    complain(error);
  }
  const close = (): void => {
    server.close();
    for (const socket of sockets) socket.end();
  };
  run.finished.then(close, close);
}
