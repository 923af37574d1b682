import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Command } from "commander";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { say } from "../output.ts";

export const STARTER_FILE = "flow.yaml";
const INSTALLED_SCHEMA = "node_modules/tuttiflow/workflow.schema.json";

const STARTER = `# Two made-up sensors, fused in time, switch a lamp.
# "tutti run" runs this, "tutti check" finds mistakes, and "tutti operators" lists what "use" can name.
version: 1
nodes:
  motion:
    use: signal
    with: { shape: sine, frequency: 1, rate: 50, noise: 0.1, duration: 2s } # without a duration it goes on
  daylight:
    use: signal
    with: { shape: constant, amplitude: 40, rate: 20, noise: 2, duration: 2s }

  steady:
    use: smooth
    from: motion
    with: { time: 50ms }
  moving:
    use: threshold
    from: steady
    with: { above: 0.5, hysteresis: 0.2 }

  # With a window, each object of the first input is joined to the nearest of the second.
  lamp:
    use: map
    from: [moving, daylight]
    window: 100ms
    with: { expression: "{ lamp: moving and daylight < 100 ? 'on' : 'off' }" }
  changes:
    use: on-change
    from: lamp

  out:
    use: log-out
    from: changes
`;

function init(target: string): void {
  const file = /\.ya?ml$/i.test(target) ? target : join(target, STARTER_FILE);
  const schemaLine = existsSync(INSTALLED_SCHEMA)
    ? `# yaml-language-server: $schema=${relative(dirname(file), INSTALLED_SCHEMA).replaceAll("\\", "/")}\n`
    : "";
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, schemaLine + STARTER, { flag: "wx" });
  } catch (error) {
    if (ownMember(error, "code") !== "EEXIST")
      throw new FaultError("unwritable", `Cannot write ${file}: ${messageOf(error)}`);
    const hint = 'Give another name, like "tutti init other.yaml".';
    const location = { file: String(ownMember(error, "path")) };
    throw new MistakeError({ message: "This file is there already, and is left as it is.", hint, location });
  }
  say(`Wrote ${file}. Run it with: tutti run${file === STARTER_FILE ? "" : ` ${file}`}`);
}

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a small workflow to start from")
    .argument("[path]", "a .yaml file, or a folder to write flow.yaml in", STARTER_FILE)
    .action(init);
}
