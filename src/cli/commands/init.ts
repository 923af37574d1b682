import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Command } from "commander";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { USUAL_FLOW } from "../options.ts";
import { sayNote } from "../output.ts";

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

/** What the user can paste next. */
function runCommandFor(file: string): string {
  // A package that is installed in a project is not on the PATH.
  const command = process.env.npm_command === "exec" ? "npx tutti run" : "tutti run";
  if (file === USUAL_FLOW) return command;
  return `${command} ${/^[\p{L}\d_./-]+$/u.test(file) ? file : `'${file.replaceAll("'", "'\\''")}'`}`;
}

function init(target: string): void {
  if (/\.json$/i.test(target)) {
    const hint = "Give a name that ends in .yaml, or a folder.";
    throw new MistakeError({
      message: "The workflow to start from is YAML.",
      hint,
      location: { file: target },
    });
  }
  const file = /\.ya?ml$/i.test(target) ? target : join(target, USUAL_FLOW);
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
  sayNote(`Wrote ${file}. Run it with: ${runCommandFor(file)}`);
}

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a small workflow to start from")
    .argument("[path]", "a .yaml file, or a folder to write flow.yaml in", USUAL_FLOW)
    .option("--json", "print messages as JSON lines")
    .action(init);
}
