import type { Command } from "commander";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { duration, flowArgument, recordingOption } from "../options.ts";
import type { ProfileFlags } from "../profile/profile.ts";
import { addInputOptions } from "../run/options.ts";

export function addProfileCommand(program: Command): void {
  addInputOptions(program.command("profile"))
    .description("measure each behavior on this machine, for plan and run to use")
    .addArgument(flowArgument())
    .addOption(recordingOption())
    .option(
      "--each <duration>",
      "how long to run each behavior (default: 2s)",
      duration(MILLISECOND, 3_600 * SECOND),
    )
    .option("--force", "replace a profile file that is damaged")
    .option("--json", "print the profile as JSON")
    .action(async (flow: string, flags: ProfileFlags) => {
      const { profile } = await import("../profile/profile.ts");
      await profile(flow, flags);
    });
}
