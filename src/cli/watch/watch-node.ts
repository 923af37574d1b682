import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { FaultError, MistakeError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import { descriptionIn, showValue } from "../../editor/watch/show-value.ts";
import { exitProcess } from "../../platform/guard/exit.ts";
import { type MeshFlags, visitOptionsOf, wantsMesh } from "../mesh/options.ts";
import { print, sayNote, sayWarning } from "../output.ts";
import { STOP_SIGNALS } from "../run/signals.ts";
import { LOOK_EVERY_MS, type Sighting, Sightings } from "./sightings.ts";
import { type Greeting, PROTOCOL_VERSION, socketsOfRuns } from "./sockets.ts";

export interface WatchFlags extends MeshFlags {
  readonly workflow?: string;
  readonly count?: number;
}

/** A run that has only just been started gets this long to offer itself, and a busy one to answer. */
const PATIENCE_MS = 3_000;
const SILENCE_TOLD_EVERY_MS = 5_000;

interface Candidate {
  readonly workflow: string;
  /** Tells it from others of its name. */
  readonly id: string;
  readonly where: string;
  readonly nodes: readonly string[];
}

function choose<Run extends Candidate>(
  runs: readonly Run[],
  output: string,
  wanted: string | undefined,
): Run {
  const [node = ""] = output.split(".");
  const list = (some: readonly Run[]): string =>
    some.map(({ workflow, where }) => `${workflow} (${where})`).join(", ");
  const named = runs.filter(({ workflow, id }) => wanted === undefined || [workflow, id].includes(wanted));
  if (named.length === 0)
    throw new MistakeError({ message: `No workflow "${wanted}" runs.`, hint: `These do: ${list(runs)}.` });
  const having = named.filter(({ nodes }) => nodes.includes(node));
  if (having.length === 1) return having[0] as Run;
  throw new MistakeError(
    having.length === 0
      ? {
          message: `There is no node "${node}" in ${list(named)}.`,
          hint: suggest(node, [...new Set(named.flatMap(({ nodes }) => nodes))]),
        }
      : {
          message: `Several workflows have a node "${node}": ${list(having)}.`,
          hint: `Choose one, as with --workflow ${having[0]?.id}.`,
        },
  );
}

/** Prints until the run ends, the count is reached, or nobody reads. */
async function show(
  sightings: AsyncIterable<Sighting>,
  output: string,
  run: Candidate,
  { count = Infinity, json }: WatchFlags,
): Promise<void> {
  const plainly = (_: string, part: unknown): unknown => descriptionIn(part) ?? part;
  let [left, told, heardAtMs, toldAtMs] = [count, "", performance.now(), performance.now()];
  process.stdout.once("error", () => (left = 0));
  for (const signal of STOP_SIGNALS) process.once(signal, () => exitProcess());
  sayNote(`Watching ${output} of ${run.workflow} (${run.where}).`);
  for await (const { samples, rate, trouble } of sightings) {
    const state = trouble ? `${output}: ${trouble.status}. ${trouble.reason ?? ""}`.trim() : "";
    if (state !== told) sayNote(state || `${output} is well again.`);
    told = state;
    for (const { at, time, key, value } of samples.slice(0, left)) {
      const clock = `${new Date(at).toTimeString().slice(0, 8)}.${Math.floor((at % 1_000) / 100)}`;
      const perSecond = rate === undefined ? "" : `${rate >= 100 ? Math.round(rate) : rate.toFixed(1)}/s`;
      const words = [
        clock,
        perSecond.padStart(8),
        ...(key === undefined ? [] : [`[${key}]`]),
        showValue(value),
      ];
      print(json ? JSON.stringify({ time, key, value, rate }, plainly) : words.join("  "));
      left--;
    }
    if (left <= 0) return;
    const nowMs = performance.now();
    if (samples.length > 0) [heardAtMs, toldAtMs] = [nowMs, nowMs];
    if (nowMs - toldAtMs < SILENCE_TOLD_EVERY_MS) continue;
    sayNote(`Nothing for ${Math.round((nowMs - heardAtMs) / 1_000)} s.`);
    toldAtMs = nowMs;
  }
  sayNote(`${run.workflow} has ended.`);
}

async function* linesOf(socket: Socket): AsyncGenerator<unknown> {
  try {
    for await (const line of createInterface({ input: socket })) yield JSON.parse(line);
  } catch {
    // A run that is killed breaks off anywhere.
  }
}

type LocalRun = Candidate & { readonly socket: Socket; readonly lines: AsyncGenerator<unknown> };

async function greet(path: string): Promise<LocalRun[]> {
  const socket = connect(path);
  const lines = linesOf(socket);
  const first = await Promise.race([lines.next(), sleep(PATIENCE_MS)]);
  const { version, workflow, pid, nodes } = (first?.value ?? {}) as Greeting;
  if (version === PROTOCOL_VERSION)
    return [{ workflow, id: String(pid), where: `process ${pid}`, nodes, socket, lines }];
  if (!first || version !== undefined)
    sayWarning(`the run at ${path} ${first ? "is of another version of Tutti" : "does not answer"}.`);
  socket.destroy();
  return [];
}

async function watchHere(output: string, flags: WatchFlags): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (socketsOfRuns().length === 0 && performance.now() < deadline) await sleep(LOOK_EVERY_MS);
  const runs = (await Promise.all(socketsOfRuns().map(greet))).flat();
  if (runs.length === 0)
    throw new FaultError(
      "not-running",
      "No workflow of yours runs on this machine.\n  For one in a mesh, add --key and --join.",
    );
  const run = choose(runs, output, flags.workflow);
  for (const other of runs) if (other !== run) other.socket.destroy();
  run.socket.write(`${output}\n`);
  async function* sightings(): AsyncGenerator<Sighting> {
    for await (const line of run.lines as AsyncGenerator<Sighting | { error: string }>) {
      if ("error" in line) throw new MistakeError({ message: line.error });
      yield line;
    }
  }
  await show(sightings(), output, run, flags);
}

async function watchInMesh(output: string, flags: WatchFlags): Promise<void> {
  const options = visitOptionsOf(flags);
  const { visitMesh } = await import("../../platform/mesh/connect.ts");
  const { summariseWorkflows } = await import("../../cluster/deploy/summary.ts");
  const { shortId } = await import("../../cluster/substrate.ts");
  const { RemoteRun } = await import("../../editor/mesh/remote-run.ts");
  const { Surveyor } = await import("../../editor/mesh/surveyor.ts");
  await visitMesh(options, async ({ client }) => {
    const surveyor = new Surveyor(client);
    await surveyor.ready;
    const runs = summariseWorkflows(surveyor.reports, client.parts.registry.entries())
      .filter(({ phase }) => phase === "running")
      .map(({ name, origin, nodes }) => ({
        workflow: name,
        origin,
        id: origin === undefined ? "deployed" : shortId(origin),
        where: origin === undefined ? "deployed" : `run by ${shortId(origin)}`,
        nodes: Object.keys(nodes),
      }));
    try {
      if (runs.length === 0) throw new FaultError("not-running", "No workflow runs in this mesh.");
      const chosen = choose(runs, output, flags.workflow);
      const run = await RemoteRun.open(surveyor, { name: chosen.workflow, origin: chosen.origin });
      const looker = new Sightings(run, output);
      let isOver = false;
      void run.finished.then(() => (isOver = true));
      async function* sightings(): AsyncGenerator<Sighting> {
        for (; !isOver; await sleep(LOOK_EVERY_MS)) yield looker.look();
      }
      await show(sightings(), output, chosen, flags);
    } finally {
      surveyor.close();
    }
  });
}

export function watchNode(output: string, flags: WatchFlags): Promise<void> {
  return wantsMesh(flags) ? watchInMesh(output, flags) : watchHere(output, flags);
}
