import type { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { setNewest } from "../../core/recent.ts";
import { isRecord } from "../../core/value-path.ts";
import { isPoint, pointsIn } from "../../operators/media/positions/points.ts";
import { checkedPatch } from "../dmx/check-patch.ts";
import { Output, type Route } from "../dmx/output.ts";
import { CHANNEL_COUNT } from "../dmx/packets.ts";
import type { PatchParams } from "../dmx/params.ts";
import type { Patch } from "../dmx/patch.ts";
import { Sharing } from "../sharing.ts";
import type { Listener } from "../web/listener.ts";
import { serveViewers } from "../web/page.ts";
import { type Area, lightOf } from "./lights.ts";
import { PAGE_FILES } from "./page.ts";

const MOST_MARKS = 200;
/** A mark that nothing has moved or repeated for this long is of someone who is no longer seen. */
const MARK_LIFE_MS = 2_000;
/** The page takes a longer silence for a frozen process. */
const HEARTBEAT_MS = 1_000;

interface ViewParams extends PatchParams {
  readonly host: string;
  readonly port: number;
  readonly area: readonly number[];
  readonly marksIn: string;
}

interface Mark {
  readonly x: number;
  readonly y: number;
  readonly label: string;
}

/** What one node adds to the page. */
interface Rig {
  readonly context: NodeContext<ViewParams>;
  readonly patch: Patch;
  readonly marks: Map<string | undefined, { readonly marks: readonly Mark[]; readonly seenAtMs: number }>;
}

/** One page, which the nodes that name its port share as others share a universe. */
class FloorPage {
  readonly rigs = new Set<Rig>();
  readonly universes = new Map<number, Uint8Array>();
  listener: Listener | undefined;
  /** A browser is sent one picture, and no other until it has drawn that. */
  private readonly waiting = new Set<WebSocket>();
  private upToDate = new WeakSet<WebSocket>();
  private isDue = false;
  private heartbeat: NodeJS.Timeout | undefined;

  static async open(context: NodeContext<ViewParams>): Promise<FloorPage> {
    const page = new FloorPage();
    page.listener = await serveViewers(context, PAGE_FILES, (socket) => {
      const ask = (): void => {
        page.waiting.add(socket);
        page.sendSoon();
      };
      socket.on("message", ask).on("close", () => page.waiting.delete(socket));
      ask();
    });
    page.heartbeat = setInterval(() => page.changed(), HEARTBEAT_MS).unref();
    return page;
  }

  changed(): void {
    this.upToDate = new WeakSet();
    this.sendSoon();
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.listener?.close();
  }

  private sendSoon(): void {
    if (this.isDue || this.waiting.size === 0) return;
    this.isDue = true;
    setImmediate(() => {
      this.isDue = false;
      let text: string | undefined;
      for (const socket of this.waiting) {
        if (this.upToDate.has(socket) || socket.bufferedAmount > 0 || this.rigs.size === 0) continue;
        text ??= JSON.stringify(this.picture(), (_name, value) =>
          typeof value === "number" ? Math.round(value * 1e3) / 1e3 : value,
        );
        socket.send(text);
        this.waiting.delete(socket);
        this.upToDate.add(socket);
      }
    });
  }

  private picture(): object {
    const rigs = [...this.rigs];
    const { node, params } = (rigs[0] as Rig).context;
    // Nodes that merge their levels describe the same fixtures.
    const fixtures = new Map(
      rigs.flatMap(({ patch }) =>
        [...patch.fixtures.values()].map((patched) => {
          const universe = patch.universes[Math.floor(patched.address / CHANNEL_COUNT)] as number;
          const first = patched.address % CHANNEL_COUNT;
          return [`${universe} ${first}`, { patched, universe, first }] as const;
        }),
      ),
    );
    const lights = [...fixtures.values()].map(({ patched, universe, first }, index) => {
      const bytes = this.universes.get(universe)?.subarray(first) ?? new Uint8Array();
      return lightOf(patched, bytes, params.area as Area, (index + 0.5) / fixtures.size);
    });
    const since = performance.now() - MARK_LIFE_MS;
    const marks = rigs.flatMap((rig) =>
      [...rig.marks.values()].flatMap((seen) => (seen.seenAtMs > since ? seen.marks : [])),
    );
    const universes = [...this.universes].map(([number, bytes]) => ({
      number,
      levels: Buffer.from(bytes).toString("hex"),
    }));
    return { node, area: params.area, lights, marks: marks.slice(0, MOST_MARKS), universes };
  }
}

const pages = new Sharing<unknown, FloorPage>();

/** The positions in a value, and the look that is left of it, if any. */
function splitMarks(value: unknown, { named, fixtures }: Patch): { positions?: unknown; look?: unknown } {
  const isFree = (name: string): boolean => !named.has(name) && !fixtures.has(name) && !/^\d+$/.test(name);
  if (Array.isArray(value)) return value.some(isPoint) ? { positions: value } : { look: value };
  if (!isRecord(value) || ArrayBuffer.isView(value)) return { look: value };
  if (Object.hasOwn(value, "marks") && isFree("marks")) {
    const { marks, ...look } = value;
    return { positions: marks ?? [], look };
  }
  const hasList = Object.entries(value).some(
    ([name, list]) => isFree(name) && Array.isArray(list) && list.every(isPoint),
  );
  return hasList || (isPoint(value) && isFree("x")) ? { positions: value } : { look: value };
}

export async function openFloorView(
  context: NodeContext<ViewParams>,
): Promise<Pick<Output, "show" | "resume" | "close">> {
  const { host, port, area, marksIn } = context.params;
  const patch = await checkedPatch(context.params);
  const name = JSON.stringify([host, port || [context.workflow, context.node]]);
  const { resource: page, leave } = await pages.join(name, context, () => FloorPage.open(context));
  const routeTo = (universe: number): Route => ({
    name: `view ${name} ${universe}`,
    open: async () => ({
      openingSends: 0,
      send(levels): void {
        page.universes.set(universe, Uint8Array.from(levels));
        page.changed();
      },
      farewell: () => [],
      takeOver(): void {},
      close: async () => void page.universes.delete(universe),
    }),
  });
  const output = await Output.open(context, patch, patch.universes.map(routeTo));
  const rig: Rig = { context, patch, marks: new Map() };
  page.rigs.add(rig);
  page.changed();
  context.note(`showing the lights at http://${page.listener?.authority}/ (${page.listener?.reach})`);
  if (!context.live) context.note("recorded input runs flat out: add --pace 1 to watch it");
  const [width = 1, depth = 1] = marksIn === "fractions" ? area : [];

  return {
    show(value, key, state) {
      const { positions, look = {} } = splitMarks(value, patch);
      if (positions !== undefined) {
        const marks = pointsIn(positions)
          .slice(0, MOST_MARKS)
          .map(({ x, y, name, id }) => ({
            x: x * width,
            y: y * depth,
            label: String(name ?? id ?? key ?? "").slice(0, 40),
          }));
        setNewest(rig.marks, key, { marks, seenAtMs: performance.now() }, MOST_MARKS);
        page.changed();
      }
      return output.show(look, key, state);
    },
    resume: (key, state) => output.resume(key, state),
    async close(ended, goesOn): Promise<void> {
      await output.close(ended, goesOn);
      page.rigs.delete(rig);
      page.changed();
      await leave();
    },
  };
}
