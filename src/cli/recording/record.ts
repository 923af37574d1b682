import { loadJpeg } from "../../connectors/containers/jpeg.ts";
import type { ToJpeg } from "../../connectors/recording/encode.ts";
import { createRecorder } from "../../connectors/recording/recorder.ts";
import { checkRecordingIsApart, tapSensors } from "../../connectors/recording/taps.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { printEvent } from "../events.ts";
import type { MeshFlags } from "../mesh/options.ts";
import type { RunFlags } from "../run/options.ts";
import { runInTerminal } from "../run/run-in-terminal.ts";
import { checkStatsFile } from "../run/summary.ts";
import { loadToRun } from "../run/venue.ts";

export interface RecordFlags extends RunFlags, MeshFlags {
  readonly force?: boolean;
  readonly lossy?: number | true;
}

const USUAL_QUALITY = 85;

async function jpegMaker(lossy: RecordFlags["lossy"]): Promise<ToJpeg | undefined> {
  if (lossy === undefined) return undefined;
  const jpeg = await loadJpeg();
  return (frame) => jpeg.encode(frame, lossy === true ? USUAL_QUALITY : lossy);
}

export async function record(flow: string, file: string, flags: RecordFlags): Promise<void> {
  const workflow = await loadToRun(flow, flags);
  checkStatsFile(flags, workflow, [file]);
  checkRecordingIsApart(workflow, "write", file);
  const firstPlan = planWorkflow(workflow, { tolerateLoops: true });
  const recorder = createRecorder(file, workflow, flags.force ?? false, await jpegMaker(flags.lossy));
  recorder.setPlan(firstPlan.behaviors);
  try {
    await runInTerminal(tapSensors(workflow, recorder), flags, {
      onEvent: (event) => {
        if (event.type === "plan") recorder.setPlan(event.behaviors);
      },
    });
  } catch (error) {
    recorder.abandon();
    throw error;
  }
  const { objects, bytes } = recorder.finish();
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
  printEvent({ type: "note", message: `Recorded ${objects} objects in ${file} (${size}).` }, flags);
}
