import { type Command, InvalidArgumentError } from "commander";
import { type Micros, parseDuration } from "../../core/time.ts";
import type { ProfileFlags } from "../profile/profile.ts";
import { addInputOptions } from "../run/options.ts";
import { STARTER_FILE } from "./init.ts";

function parseSpan(written: string): Micros {
  const span = parseDuration(written) ?? 0;
  if (span > 0) return span;
  throw new InvalidArgumentError("Give a duration, such as 5s.");
}

export function addProfileCommand(program: Command): void {
  addInputOptions(program.command("profile"))
    .description("measure each behavior on this machine, for plan and run to use")
    .argument("[flow]", "the workflow file", STARTER_FILE)
    .argument("[recording]", "a recording from tutti record, in place of the sensors")
    .option("--each <duration>", "how long to run each behavior (default: 2s)", parseSpan)
    .option("--force", "replace a profile file that is damaged")
    .option("--json", "print the profile as JSON")
    .action(async (flow: string, recording: string | undefined, flags: ProfileFlags) => {
      const { profile } = await import("../profile/profile.ts");
      await profile(flow, recording, flags);
    });
}
