import type { WebSocket } from "ws";
import type { LiveSensorContext } from "../../core/context.ts";
import { type PayloadFormat, readPayload } from "../payload.ts";
import type { EndParams } from "./end.ts";
import { openEnd } from "./open-end.ts";

export async function receive(
  context: LiveSensorContext<EndParams & { readonly format: PayloadFormat; readonly maxBytes: number }>,
): Promise<void> {
  const { format, maxBytes } = context.params;
  const asBytes = { params: { format: "bytes", maxBytes }, drop: context.drop } as const;
  /** What stops listening to each socket, which may outlive this node on a shared port. */
  const releases = new Set<() => void>();

  function onOpen(socket: WebSocket): void {
    const onError = (): void => context.drop("unreadable");
    const onMessage = (bytes: Buffer, isBinary: boolean): void => {
      const value = readPayload(bytes, "from a WebSocket", isBinary && format === "auto" ? asBytes : context);
      if (value === undefined || context.emit(value) || socket.isPaused) return;
      socket.pause();
      void context.ready().then(() => socket.resume());
    };
    const release = (): void => {
      releases.delete(release);
      socket.off("error", onError).off("message", onMessage).off("close", release);
      socket.resume();
    };
    releases.add(release);
    socket.on("error", onError).on("message", onMessage).on("close", release);
  }

  const close = await openEnd({ context, maxBytes, onOpen });
  context.onClose(async () => {
    await close();
    for (const release of releases) release();
  });
}
