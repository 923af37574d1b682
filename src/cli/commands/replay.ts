import type { Command } from "commander";
import type { ReplayFlags } from "../recording/replay.ts";
import { addInputOptions, addReportOptions } from "../run/options.ts";

export function addReplayCommand(program: Command): void {
  addReportOptions(addInputOptions(program.command("replay")))
    .description("run a workflow on a recording, in place of its sensors")
    .argument("<flow>", "the workflow file")
    .argument("<file>", "a recording from tutti record")
    .option("--arm", "let actuators act on the real world: lights, MIDI, OSC, MQTT and the like")
    .action(async (flow: string, file: string, flags: ReplayFlags) => {
      const { replay } = await import("../recording/replay.ts");
      await replay(flow, file, flags);
    });
}
