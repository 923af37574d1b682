import type { Clock } from "../../core/clock.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

import type { RemoteCosts } from "../adapt/survey.ts";
import type { Sampler } from "../observe/sampler.ts";
import type { NodeStats } from "../observe/stats.ts";
import type { SensorGroup } from "../sensors/sensor-group.ts";
import type { Environment } from "../task/environment.ts";
import type { ProcessorTask } from "../task/processor-task.ts";
import type { Decision, Owner } from "./run-state.ts";
import type { StateChanges } from "./state-reader.ts";
import type { FirstPlan } from "./version.ts";

/** A task's ends of the channels that may cross peers, or those of sensors that run together. */
export interface Links {
  /** Whether it has any such channel. */
  readonly isLinked: boolean;
  /** Gives a movable task what its last owner left, or else the newest saved state. False while peers are being asked. */
  recall(): boolean;
  /** Opens and closes channels as the run's graph now has them. */
  rewire(): void;
  /** For a task at rest. Hurries, and says whether all that it took in and sent is safe from a failover. */
  settle(): boolean;
  close(): void;
}

export interface ProcessorLinks extends Links {
  /** The task has opened or closed, or may wait for other progress than before. */
  followUp(): void;
}

/** All that a run needs of other peers. On one machine there is none of this. */
export interface Peers {
  readonly timekeeping: { readonly clock: Clock };
  readonly self: string;
  /** The peer that runs the workflow and waits for its end. Absent if it was deployed. */
  readonly origin: string | undefined;
  readonly costs: RemoteCosts;

  /** Whether this peer takes on tasks now. It must first know the workflow's time. */
  mayStart(): boolean;
  /** Adds to a task's environment what a mesh needs, such as an executor that spreads its calls. */
  equip(node: WorkflowNode, environment: Environment, epoch: number, isFixed: boolean): Environment;
  linkProcessor(task: ProcessorTask, epoch: number): ProcessorLinks;
  linkSensors(group: SensorGroup, epoch: number): Links;
  onOwner(owner: Owner, former: Owner | undefined): void;
  onDecision(decision: Decision): void;
  /** The graph has changed. */
  onGraph(): void;
  /** Says whether another peer is to try the node, so that the run goes on. */
  onFailure(node: string, error: Error, wasOpening: boolean): boolean;
  /** Tells the peers of an edit, has the run take it, and waits until its nodes run. */
  publish(workflow: Workflow, plan: FirstPlan): Promise<void>;
  /** As its owner last told them, with what was lost on the way to it. */
  statsOf(node: WorkflowNode, here: NodeStats | undefined): NodeStats | undefined;
  /** Gives what the node's owner last sampled, and asks it for more. */
  sample(sampler: Sampler): unknown[];
  /** As `StateReader.read`, from the nodes' owners. */
  readStates(nodes: ReadonlyMap<string, number>): Promise<Map<string, StateChanges>>;
  /** Whether another peer can carry a node on. */
  hasRival(node: string): boolean;
}
