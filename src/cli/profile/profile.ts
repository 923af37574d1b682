import { replaySensors } from "../../connectors/recording/replay.ts";
import { scanRecording } from "../../connectors/recording/scan.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { loadWorkflow } from "../../platform/load-workflow.ts";
import { AppliedProfile } from "../../platform/profile/applied-profile.ts";
import { profileFileOf } from "../../platform/profile/find-profile.ts";
import { readProfiles, writeProfile } from "../../platform/profile/profile-file.ts";
import { type ProfilerOptions, profileWorkflow } from "../../platform/profile/profiler.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { printEvent } from "../events.ts";
import { print, printJson, say } from "../output.ts";
import { describeProfile } from "./describe.ts";

const DEFAULT_SPAN = 2 * SECOND;

export interface ProfileFlags {
  readonly set?: readonly string[];
  readonly pace?: number;
  readonly recording?: string;
  readonly each?: Micros;
  readonly force?: boolean;
  readonly json?: boolean;
}

function replayOf(workflow: Workflow, file: string): ProfilerOptions["replay"] {
  const recording = scanRecording(file);
  const { flaw, objects, manifest } = recording;
  if (flaw)
    say(`warning: ${file} is ${flaw.kind} at byte ${flaw.offset}. Using the ${objects} objects before that.`);
  return { workflow: replaySensors(workflow, recording), behaviors: manifest.plan };
}

export async function profile(flow: string, flags: ProfileFlags): Promise<void> {
  const { recording } = flags;
  const workflow = await loadWorkflow(flow, { set: flags.set, checkFiles: recording === undefined });
  const file = profileFileOf(flow);
  const others = await readProfiles(file).catch((error) => (flags.force ? [] : Promise.reject(error)));
  const warned = new Set<string>();
  const report = (event: RunEvent): void => {
    if (event.type !== "warning" || warned.has(event.message)) return;
    warned.add(event.message);
    printEvent(event, {});
  };
  const measured = await profileWorkflow(workflow, {
    span: flags.each ?? DEFAULT_SPAN,
    // An operator that waits between objects is slower than one that runs flat out, so a live show is played in time.
    pace: flags.pace ?? (recording !== undefined && modeOf(workflow.nodes) === "live" ? 1 : undefined),
    replay: recording === undefined ? undefined : replayOf(workflow, recording),
    report,
    onTrial: (number, count) => {
      if (process.stderr.isTTY) process.stderr.write(`Trial ${number} of ${count}\r`);
      else if (number === 1) say(`Running ${count} trials.`);
    },
  });
  await writeProfile(file, measured, others);
  say(`Wrote ${file}, for ${measured.machine}.`);
  const applied = new AppliedProfile(measured, workflow);
  const { behaviors } = planWorkflow(applied.apply(workflow), { tolerateLoops: true });
  const plan = { behaviors, expectedDelayMs: applied.expectedDelayMs(workflow, behaviors) };
  if (flags.json) printJson({ file, ...measured, plan });
  else print(describeProfile(workflow, measured, plan));
}
