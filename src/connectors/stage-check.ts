import { type Diagnostic, MistakeError } from "../core/errors.ts";
import type { Params } from "../core/params.ts";
import { suggest } from "../core/suggest.ts";
import type { Workflow, WorkflowNode } from "../workflow/graph.ts";
import { checkedPatch } from "./dmx/check-patch.ts";
import { artnetOut, sacnOut } from "./dmx/operators.ts";
import { CHANNEL_COUNT } from "./dmx/packets.ts";
import type { PatchParams } from "./dmx/params.ts";
import { type Patch, patchOf } from "./dmx/patch.ts";
import { floorView } from "./floor-view/operator.ts";
import { controlsOf, holdsValue } from "./panel/controls.ts";
import { splitTarget } from "./panel/feed.ts";
import { panel, panelOut } from "./panel/operators.ts";

interface Sender {
  readonly node: WorkflowNode;
  readonly patch: Patch;
}

function paramsOf(node: WorkflowNode): Params {
  return node.behaviors[0]?.params ?? {};
}

/** The addresses that a node is sure to set. A list or a colour may reach further, which only a run shows. */
function addressesOf({ named, fixtures, addresses, params }: Patch): number[] {
  const places = [...named.values()].flatMap(({ name, places }) => {
    const [first = 0] = places;
    return /^colou?r$/.test(name) ? [first, first + 1, first + 2] : places;
  });
  const patched = [...fixtures.values()].flatMap(({ address, fixture }) =>
    Array.from({ length: fixture.type.size }, (_, offset) => address + offset),
  );
  if (places.length + patched.length > 0)
    return [...places.flatMap((place) => addresses[place] ?? []), ...patched];
  return [
    addresses[0] ?? 0,
    ...Array.from({ length: params.universes - 1 }, (_, index) => (index + 1) * CHANNEL_COUNT),
  ];
}

function streamOf(node: WorkflowNode, universe: number): string {
  const { host, port, priority } = paramsOf(node);
  return JSON.stringify([
    node.operator?.name,
    host === "localhost" ? "127.0.0.1" : host,
    port,
    priority,
    universe,
  ]);
}

function areApart(a: WorkflowNode, b: WorkflowNode): boolean {
  return a.thread === "worker" || b.thread === "worker" || a.where !== b.where;
}

function clashesOf(senders: readonly Sender[]): Diagnostic[] {
  const warnings = new Map<string, Diagnostic>();
  const firstOnStream = new Map<string, WorkflowNode>();
  const firstOnChannel = new Map<string, WorkflowNode>();
  const warn = (a: WorkflowNode, b: WorkflowNode, what: string, hint: string): void => {
    const pair = `${a.name} ${b.name}`;
    const message = `"${a.name}" and "${b.name}" ${what}.`;
    if (a !== b && !warnings.has(pair)) warnings.set(pair, { message, hint, location: b.location });
  };
  for (const { node, patch } of senders) {
    const streams = patch.universes.map((universe) => streamOf(node, universe));
    for (const address of addressesOf(patch)) {
      const index = Math.floor(address / CHANNEL_COUNT);
      const [stream = "", universe, channel] = [
        streams[index],
        patch.universes[index],
        (address % CHANNEL_COUNT) + 1,
      ];
      const first = firstOnStream.get(stream) ?? node;
      firstOnStream.set(stream, first);
      if (areApart(first, node)) {
        const what = `send universe ${universe} from different threads or peers, as two streams that may flicker`;
        warn(
          first,
          node,
          what,
          'Give them the same "where" and no worker, or put their fixtures in one node.',
        );
      }
      if (patch.params.merge !== undefined) continue;
      const other = firstOnChannel.get(`${stream} ${channel}`);
      if (other) {
        const hint = 'Move one, or say which wins with "merge: highest" or "merge: latest".';
        warn(other, node, `both set channel ${channel} of universe ${universe}`, hint);
      } else firstOnChannel.set(`${stream} ${channel}`, node);
    }
  }
  return [...warnings.values()];
}

function feedMistake(
  node: WorkflowNode,
  panels: readonly WorkflowNode[],
): Omit<Diagnostic, "location"> | undefined {
  const [name, controlName] = splitTarget(paramsOf(node).to as string);
  const target = panels.find((candidate) => candidate.name === name);
  if (!target)
    return {
      message: `There is no panel "${name}".`,
      hint: suggest(
        name,
        panels.map((known) => known.name),
      ),
    };
  if (areApart(node, target)) {
    const hint = 'Give them the same "where", and no worker.';
    return { message: `"${node.name}" must run on the peer and thread of "${name}".`, hint };
  }
  const shows = [...controlsOf(paramsOf(target).controls as Params).values()]
    .filter((control) => holdsValue(control) || control.type === "readout" || control.type === "cues")
    .map((control) => control.name);
  if (controlName === undefined || shows.includes(controlName)) return undefined;
  return {
    message: `"${name}" has no control "${controlName}" that shows a value.`,
    hint: suggest(controlName, shows),
  };
}

/** What only the whole workflow, or its fixture files, can show. Gives the warnings, and throws the mistakes. */
export async function checkStage({ nodes }: Workflow): Promise<Diagnostic[]> {
  const mistakes: Diagnostic[] = [];
  const senders: Sender[] = [];
  const panels = nodes.filter(({ operator }) => operator === panel);
  for (const node of nodes) {
    const { operator, location } = node;
    const mistake = operator === panelOut ? feedMistake(node, panels) : undefined;
    if (mistake) mistakes.push({ ...mistake, location });
    if (operator !== sacnOut && operator !== artnetOut && operator !== floorView) continue;
    const params = paramsOf(node) as PatchParams;
    try {
      // A node with a `where` reads its files on some other peer.
      const patch = node.where === undefined ? await checkedPatch(params) : patchOf(params);
      if (operator !== floorView) senders.push({ node, patch });
    } catch (error) {
      if (!(error instanceof MistakeError)) throw error;
      mistakes.push(...error.diagnostics.map((diagnostic) => ({ ...diagnostic, location })));
    }
  }
  if (mistakes.length > 0) throw new MistakeError(...mistakes);
  return clashesOf(senders);
}
