import { disarm, isPhysical, pinPlan, replaySensors } from "../../connectors/recording/replay.ts";
import { scanRecording } from "../../connectors/recording/scan.ts";
import { checkRecordingIsApart } from "../../connectors/recording/taps.ts";
import { MistakeError } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { printEvent } from "../events.ts";
import type { MeshFlags } from "../mesh/options.ts";
import type { RunFlags } from "../run/options.ts";
import { runInTerminal } from "../run/run-in-terminal.ts";
import { checkStatsFile } from "../run/summary.ts";
import { loadToRun } from "../run/venue.ts";

export interface ReplayFlags extends RunFlags, MeshFlags {
  readonly arm?: boolean;
  readonly start?: Micros;
  readonly loop?: number | true;
}

export async function replay(flow: string, file: string, flags: ReplayFlags): Promise<void> {
  const tell = (type: "note" | "warning", message: string): void => printEvent({ type, message }, flags);
  const loaded = await loadToRun(flow, flags, false);
  checkStatsFile(flags, loaded, [file]);
  const recording = scanRecording(file);
  const { manifest, flaw, objects } = recording;
  const passes = flags.loop === true ? Infinity : flags.loop;
  const workflow = pinPlan(replaySensors(loaded, recording, { start: flags.start, passes }), manifest.plan);
  checkRecordingIsApart(workflow, "read", file);

  if (!recording.hasManifest) {
    tell(
      "warning",
      `${file} has lost its metadata, so the recorded plan and closing silence are not repeated.`,
    );
  }
  if ([...recording.channels.values()].some(({ form }) => form === "jpeg")) {
    tell("note", "Its frames were kept lossy, so results may differ from the recorded run's.");
  }
  for (const { name, pin } of workflow.nodes) {
    const recorded = ownMember(manifest.plan, name);
    if (recorded === undefined || recorded === pin) continue;
    const now = pin === undefined ? "which it no longer has" : `and is now pinned to ${pin}`;
    tell("note", `${name} was recorded with the behavior ${recorded}, ${now}.`);
  }
  const physical = workflow.nodes.filter(isPhysical).map(({ name }) => name);
  if (physical.length > 0 && !flags.arm) {
    tell("note", `Kept off: ${physical.join(", ")}. Add --arm --pace 1 to play to the real world.`);
  }
  if (flaw?.kind === "cut") {
    tell(
      "warning",
      `${file} was cut off at byte ${flaw.offset}. Replaying the ${objects} objects before the cut.`,
    );
  }

  await runInTerminal(flags.arm ? workflow : disarm(workflow), { ...flags, profile: false, adapt: false });
  if (flaw?.kind === "damaged") {
    const message = `damaged at byte ${flaw.offset}, so only the ${objects} objects before that were replayed`;
    throw new MistakeError({ message, location: { file } });
  }
}
