import type { Command } from "commander";
import { SECOND } from "../../core/time.ts";
import { addPeerOptions } from "../mesh/options.ts";
import { duration, wholeNumber } from "../options.ts";
import type { ReplayFlags } from "../recording/replay.ts";
import { addInputOptions, addReportOptions } from "../run/options.ts";

const LONGEST_SKIP = 1e9 * SECOND;
const MOST_PASSES = 1_000_000;

export function addReplayCommand(program: Command): void {
  const command = addReportOptions(addInputOptions(program.command("replay")))
    .description("run a workflow on a recording, in place of its sensors")
    .argument("<flow>", "the workflow file")
    .argument("<file>", "a recording from tutti record")
    .option("--arm", "let actuators act on the real world: lights, MIDI, OSC, MQTT and the like")
    .option("--start <time>", "skip this much of the recording, as 90s", duration(0, LONGEST_SKIP))
    .option("--loop [times]", "play it so many times, or without end", wholeNumber(1, MOST_PASSES))
    .action(async (flow: string, file: string, flags: ReplayFlags) => {
      const { replay } = await import("../recording/replay.ts");
      await replay(flow, file, flags);
    });
  addPeerOptions(command.optionsGroup("In a mesh:"));
}
