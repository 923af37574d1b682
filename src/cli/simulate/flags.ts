import { type Command, Option } from "commander";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Cell } from "../../simulator/paper/setting.ts";
import { collect, duration, recordingOption, setOption, wholeNumber } from "../options.ts";

interface CommonFlags {
  readonly seed: number;
  readonly json?: boolean;
}

export interface FlowFlags extends CommonFlags {
  readonly peers: number;
  readonly topology: string;
  readonly duration: Micros;
  readonly bandwidth?: string;
  readonly fault?: readonly string[];
  readonly tag?: readonly string[];
  readonly set?: readonly string[];
  readonly recording?: string;
}

export interface PaperFlags
  extends CommonFlags,
    Partial<Pick<Cell, "scheme" | "nodes" | "window" | "lookups" | "skew">> {
  readonly paper?: boolean;
  readonly pairs: number;
  readonly option?: readonly string[];
  readonly out?: string;
}

export const PAPER_HEADING = "With --paper:";

export function addSimulateOptions(command: Command): Command {
  const flow = [
    new Option("--peers <count>", "how many peers there are at first")
      .argParser(wholeNumber(1, 10_000))
      .default(4),
    new Option("--topology <name>", "lan, transit-stub, or a CSV file of round trips").default("lan"),
    new Option("--bandwidth <rate>", "of each peer's uplink, such as 100Mbps or 10MB/s"),
    new Option("--fault <fault>", "such as crash:NODE@5s, freeze:2@5s+3s or loss:5% (repeatable)").argParser(
      collect,
    ),
    new Option("--tag <TAG=PEERS>", "give a tag to peers, as in gpu=1,2 (repeatable)").argParser(collect),
    new Option("--duration <duration>", "how much of the input to play")
      .argParser(duration(MILLISECOND, 86_400 * SECOND))
      .default(60 * SECOND, "60s"),
    recordingOption(),
    setOption(),
  ];
  const paper = [
    new Option("--scheme <name>", "run one cell").choices([
      "exh",
      "dans-basic",
      "dans-ttl",
      "pinned",
      "spread",
    ]),
    new Option("--nodes <count>", "the cell's network (default: 1024)").argParser(wholeNumber(8, 100_000)),
    new Option("--window <duration>", "the cell's window (default: 5s)").argParser(
      duration(MILLISECOND, 600 * SECOND),
    ),
    new Option("--lookups <cost>", "whether the cell's lookups take time (default: timed)").choices([
      "free",
      "timed",
    ]),
    new Option("--skew <duration>", "put the cell's clocks up to this far wrong").argParser(
      duration(0, 3_600 * SECOND),
    ),
    new Option("--option <NAME=VALUE>", "a routing option of the cell's scheme (repeatable)").argParser(
      collect,
    ),
    new Option("--pairs <count>", "for each cell").argParser(wholeNumber(1, 100_000)).default(250),
    new Option("--out <folder>", "for the figures (default: dans-figures)"),
  ];
  command
    .option("--paper", "run the DANS paper's experiment")
    .option("--seed <number>", "the same seed gives the same run", wholeNumber(0, Number.MAX_SAFE_INTEGER), 1)
    .option("--json", "print the report as JSON");
  for (const option of flow) command.addOption(option.conflicts("paper").helpGroup("With a workflow:"));
  for (const option of paper) command.addOption(option.helpGroup(PAPER_HEADING));
  return command;
}
