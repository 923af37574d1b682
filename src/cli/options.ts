import { Argument, InvalidArgumentError, Option } from "commander";
import { formatDuration, type Micros, parseDuration } from "../core/time.ts";

/** What several commands take, so that it is spelled and read alike in each. */

export const USUAL_FLOW = "flow.yaml";

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(least: number, most: number): (written: string) => number {
  return (written) => {
    if (/^\d+$/.test(written) && Number(written) >= least && Number(written) <= most) return Number(written);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function duration(least: Micros, most: Micros): (written: string) => Micros {
  return (written) => {
    const span = parseDuration(written);
    if (span !== undefined && span >= least && span <= most) return span;
    throw new InvalidArgumentError(
      `Give a duration from ${formatDuration(least)} to ${formatDuration(most)}, such as 5s.`,
    );
  };
}

export function flowArgument(description = "the workflow file"): Argument {
  return new Argument("[flow]", description).default(USUAL_FLOW);
}

export function setOption(): Option {
  return new Option("--set <NODE.PARAM=VALUE>", "set a parameter (repeatable)").argParser<string[]>(collect);
}

export function paceOption(): Option {
  return new Option("--pace <speed>", "play recorded input by the clock; 1 is real time").argParser(
    (written) => {
      const pace = Number(written);
      if (pace > 0 && Number.isFinite(pace)) return pace;
      throw new InvalidArgumentError("Give a number above 0, such as 1 for real time.");
    },
  );
}

export function noProfileOption(): Option {
  return new Option("--no-profile", "plan by the written rules, even where there is a profile");
}

export function recordingOption(): Option {
  return new Option("--recording <file>", "take the sensors' input from a file of tutti record");
}
