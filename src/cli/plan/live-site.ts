import { availableParallelism } from "node:os";
import { nodesKeptByOrigin, publish } from "../../cluster/deploy/publish.ts";
import { SCREEN } from "../../cluster/deploy/topics.ts";
import { shortfalls } from "../../cluster/directory/screening.ts";
import type { KnownMachine, KnownSite } from "../../planner/placement/plan.ts";
import { ALL_ROOM, roomBeside, USUAL_LINK } from "../../planner/placement/site.ts";
import { machineMemory } from "../../platform/guard/memory.ts";
import { visitMesh } from "../../platform/mesh/connect.ts";
import type { ConnectOptions } from "../../platform/mesh/types.ts";
import type { Workflow } from "../../workflow/graph.ts";

/** This machine and a mesh's peers, as `tutti run` would find them from here. Nothing is started on any. */
export function surveyMesh(workflow: Workflow, options: ConnectOptions): Promise<KnownSite> {
  return visitMesh(options, async ({ client, status }) => {
    const { rpc, members } = client.parts;
    const kept = nodesKeptByOrigin(workflow);
    const publication = await publish(client.parts, workflow, { plan: { behaviors: {} }, kept });
    const [screenings, reports] = await Promise.all([
      rpc.askAll(members(), SCREEN, publication),
      client.reports(),
    ]);
    const peers = (await status()).peers.filter(({ id }) => screenings.has(id));
    const own = { tags: [], cores: availableParallelism(), memory: machineMemory() };
    const here: KnownMachine = {
      name: "this machine",
      cores: own.cores,
      room: ALL_ROOM,
      speed: 1,
      mayRun: (node) => shortfalls(own, node).length === 0,
    };
    const others = peers.map(({ id, name }): KnownMachine => {
      const { cores = 1, load = 0, workflows = [] } = reports.get(id) ?? {};
      const rivals = workflows.filter((each) => each.name !== workflow.name);
      return {
        name,
        cores,
        room: roomBeside(rivals.map(() => ({ load: load / workflows.length, turnMs: 0, limitMs: Infinity }))),
        speed: 1,
        mayRun: (node) => !kept.has(node.name) && !screenings.get(id)?.refusals.has(node.name),
      };
    });
    const delays = [0, ...peers.map(({ roundTripMs }) => (roundTripMs ?? 2 * USUAL_LINK.ms) / 2)];
    const links = delays.map((from) => delays.map((to) => ({ ...USUAL_LINK, ms: Math.max(from, to) })));
    return { machines: [here, ...others], links };
  });
}
