import type { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { setNewest } from "../../core/recent.ts";
import type { Micros } from "../../core/time.ts";
import { serveViewers } from "../web/page.ts";
import { PAGE_FILES } from "./page.ts";
import { viewOf } from "./view.ts";

const MOST_KEYS = 64;

interface Latest {
  readonly value: unknown;
  readonly time: Micros;
  /** How many values had come when this one did. */
  readonly count: number;
}

/** A browser is sent one update, and no other until that has left and it asks for the next. */
interface Viewer {
  readonly socket: WebSocket;
  seenCount: number;
  asked: boolean;
  writing: boolean;
}

export interface Screen {
  show(value: unknown, key: string | undefined, time: Micros): void;
  close(): Promise<void>;
}

export async function openScreen(context: NodeContext<{ host: string; port: number }>): Promise<Screen> {
  const latest = new Map<string, Latest>();
  const viewers = new Set<Viewer>();
  let count = 0;
  let updateIsDue = false;

  /** Sends each changed key's pixels as they are, then the JSON that says what they were. */
  function update(viewer: Viewer): void {
    if (!viewer.asked || viewer.writing || viewer.seenCount === count) return;
    const changed = [...latest].filter(([, entry]) => entry.count > viewer.seenCount);
    viewer.seenCount = count;
    try {
      const views = changed.map(([key, { value, time }]) => ({ key, time, ...viewOf(value) }));
      const cards = views.map(({ frames, ...card }) => ({
        ...card,
        frames: frames.map(([name, { width, height, format, data }]) => {
          viewer.socket.send(data);
          return { name, width, height, format };
        }),
      }));
      viewer.asked = false;
      viewer.writing = true;
      viewer.socket.send(
        JSON.stringify({ node: context.node, count, keys: [...latest.keys()], cards }),
        () => {
          viewer.writing = false;
          update(viewer);
        },
      );
    } catch (error) {
      context.warn(`cannot show a value: ${messageOf(error)}`);
    }
  }

  function updateAll(): void {
    updateIsDue = false;
    for (const viewer of viewers) update(viewer);
  }

  const listener = await serveViewers(context, PAGE_FILES, (socket) => {
    const viewer: Viewer = { socket, seenCount: -1, asked: true, writing: false };
    viewers.add(viewer);
    socket.on("close", () => viewers.delete(viewer));
    socket.on("message", () => {
      viewer.asked = true;
      update(viewer);
    });
    update(viewer);
  });
  context.note(`showing at http://${listener.authority}/ (${listener.reach})`);
  if (!context.live) context.note("recorded input runs flat out: add --pace 1 to watch it");

  return {
    show(value, key = "", time): void {
      setNewest(latest, key, { value, time, count: ++count }, MOST_KEYS);
      if (updateIsDue || viewers.size === 0) return;
      updateIsDue = true;
      setImmediate(updateAll);
    },
    close(): Promise<void> {
      // The last values stay on the page after the run.
      for (const viewer of viewers) viewer.asked = true;
      updateAll();
      return listener.close();
    },
  };
}
