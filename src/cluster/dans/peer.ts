import { hashText } from "../../core/hash.ts";
import type { Params, ParamsOf } from "../../core/params.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { ROUTING_OPTIONS } from "../../workflow/routing-options.ts";
import type { Directory } from "../directory/types.ts";
import type { Substrate } from "../substrate.ts";
import { MeasuredDistances } from "./distances.ts";
import { PoolGrid } from "./grid.ts";
import { DansHost } from "./host.ts";
import { DansInstance } from "./instance.ts";
import type { DansObject, DansRoute } from "./protocol.ts";
import { DansSender, type LossListener } from "./sender.ts";

type Options = Partial<ParamsOf<(typeof ROUTING_OPTIONS)["dans-ttl"]>>;

/** Reads checked options. What is absent is as the paper has it. */
export function dansOptions(options: Params): Pick<DansRoute, keyof Options> {
  const { range = "steady", step = "linear", reuse = false, prune, search = 0 } = options as Options;
  return { range, step, reuse, prune, search };
}

/** For a node whose routing is one of the paper's. Its objects' times must be on one scale across the mesh. */
export function dansRoute(workflow: string, { name, inputs, fusion, routing }: WorkflowNode): DansRoute {
  return {
    ...dansOptions(routing.options),
    id: `${workflow}/${name}`,
    scheme: routing.scheme === "dans-basic" ? "dans-basic" : "dans-ttl",
    inputs: fusion ? inputs.length : 1,
    window: fusion?.window ?? 0,
    sendersClocks: false,
  };
}

/** DANS on one peer of a mesh, over the directory's pools and with measured delays. */
export class DansPeer {
  private readonly directory: Directory;
  private readonly distances: MeasuredDistances;
  private readonly host: DansHost;

  constructor(substrate: Substrate, directory: Directory) {
    this.directory = directory;
    this.distances = new MeasuredDistances(substrate, directory);
    this.host = new DansHost(substrate, this.distances);
  }

  /** Inputs that are merged, not fused, all lie on the grid's one axis. */
  sender<Routed extends DansObject>(
    route: DansRoute,
    pool: string,
    input: number,
    lose: LossListener<Routed>,
  ): DansSender<Routed> {
    const grid = new PoolGrid(this.host.substrate, this.directory, pool, hashText(route.id), route.inputs);
    return new DansSender(this.host, route, Math.min(input, route.inputs - 1), grid, lose);
  }

  /** Senders find it only while this peer is a member of the node's pool. */
  instance<Routed extends DansObject>(
    route: DansRoute,
    fuse: (objects: readonly Routed[]) => void,
  ): DansInstance<Routed> {
    return new DansInstance(this.host, route, fuse);
  }

  close(): void {
    this.host.close();
    this.distances.close();
  }
}
