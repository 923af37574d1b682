import { replaySensors } from "../../connectors/recording/replay.ts";
import { scanRecording } from "../../connectors/recording/scan.ts";
import { MistakeError } from "../../core/errors.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { loadWorkflow } from "../../platform/load-workflow.ts";
import { parseFault } from "../../simulator/faults.ts";
import { rehearse } from "../../simulator/rehearsal/rehearse.ts";
import { refuseWorldlyFilters } from "../../simulator/rehearsal/stand-ins.ts";
import { assignTags } from "../../simulator/rehearsal/tags.ts";
import { lan, pingMatrix, type Topology, transitStub } from "../../simulator/topology.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { readAmount } from "../../workflow/read.ts";
import { printEvent } from "../events.ts";
import { print, printJson } from "../output.ts";
import { captureInput } from "./capture.ts";
import type { FlowFlags } from "./flags.ts";
import { readPingMatrix } from "./ping-matrix.ts";
import { Progress } from "./progress.ts";
import { reportText } from "./report-text.ts";

/** How long virtual time stands still for an operator's promise. */
const PATIENCE_MS = 10_000;
const LEAST_BYTES_PER_SECOND = 125;

export async function simulateFlow(file: string, flags: FlowFlags): Promise<void> {
  const { peers, seed, duration } = flags;
  const progress = new Progress();
  const report = (event: RunEvent): void => {
    progress.clear();
    printEvent(event, flags);
  };
  const workflow = await load(file, flags, report);
  const names = workflow.nodes.map(({ name }) => name);
  const faults = (flags.fault ?? []).map((written) => parseFault(written, names, peers));
  const tags = assignTags(workflow, peers, flags.tag ?? []);
  const topology = await topologyOf(flags);
  refuseWorldlyFilters(workflow);
  const { behaviors } = planWorkflow(workflow, { tolerateLoops: true });
  const tape = await captureInput(workflow, { behaviors, duration, report });
  const onProgress = (share: number): void => progress.update(share, "of the input played");
  const outcome = await rehearse({
    workflow,
    tape,
    peers,
    topology,
    tags,
    faults,
    seed,
    waitFor,
    report,
    onProgress,
  });
  progress.clear();
  if (flags.json) printJson(outcome);
  else print(reportText(outcome));
}

async function load(
  file: string,
  { set, recording }: FlowFlags,
  report: (event: RunEvent) => void,
): Promise<Workflow> {
  const workflow = await loadWorkflow(file, { set, checkFiles: recording === undefined });
  if (recording === undefined) return workflow;
  const scanned = scanRecording(recording);
  if (scanned.flaw) {
    report({ type: "warning", message: `${recording} can be read only up to byte ${scanned.flaw.offset}.` });
  }
  return replaySensors(workflow, scanned);
}

function uplinkOf(written: string): number {
  const rate = readAmount(written, new Place(new Mistakes()), "bytesPerSecond") ?? 0;
  if (rate >= LEAST_BYTES_PER_SECOND) return rate;
  throw new MistakeError({
    message: `--bandwidth must be a rate of 1kbps or more, with its unit, but is "${written}".`,
    hint: "Write it like 100Mbps or 10MB/s.",
  });
}

async function topologyOf({ topology, bandwidth }: FlowFlags): Promise<Topology> {
  const isNamed = topology === "lan" || topology === "transit-stub";
  const chosen = isNamed
    ? { lan, "transit-stub": transitStub }[topology]()
    : pingMatrix(await readPingMatrix(topology));
  return { ...chosen, bandwidth: bandwidth === undefined ? chosen.bandwidth : uplinkOf(bandwidth) };
}

function waitFor(promises: readonly Promise<unknown>[]): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS, false);
    void Promise.allSettled(promises).then(() => {
      clearTimeout(timer);
      // What was chained to the promises runs first.
      setImmediate(resolve, true);
    });
  });
}
