import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { exitProcess } from "../platform/guard/exit.ts";
import { guardProcess } from "../platform/guard/main-thread.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addDeployCommand } from "./commands/deploy.ts";
import { addInitCommand } from "./commands/init.ts";
import { addInspectCommand } from "./commands/inspect.ts";
import { addKeygenCommand } from "./commands/keygen.ts";
import { addOperatorsCommand } from "./commands/operators.ts";
import { addPeerCommand } from "./commands/peer.ts";
import { addPlanCommand } from "./commands/plan.ts";
import { addPortsCommand } from "./commands/ports.ts";
import { addProfileCommand } from "./commands/profile.ts";
import { addRecordCommand } from "./commands/record.ts";
import { addReplayCommand } from "./commands/replay.ts";
import { addRunCommand } from "./commands/run.ts";
import { addSetupCommand } from "./commands/setup.ts";
import { addSimulateCommand } from "./commands/simulate.ts";
import { addStatusCommand } from "./commands/status.ts";
import { addStopCommand } from "./commands/stop.ts";
import { addUiCommand } from "./commands/ui.ts";
import { addWatchCommand } from "./commands/watch.ts";
import { EXIT, reportError, sayError, sayWarning, wantsJson } from "./output.ts";

/** Each declares its options at once, and imports what does the work only when it runs. */
const COMMANDS = [
  addInitCommand,
  addSetupCommand,
  addRunCommand,
  addUiCommand,
  addWatchCommand,
  addCheckCommand,
  addPlanCommand,
  addProfileCommand,
  addInspectCommand,
  addOperatorsCommand,
  addPortsCommand,
  addRecordCommand,
  addReplayCommand,
  addKeygenCommand,
  addPeerCommand,
  addDeployCommand,
  addStopCommand,
  addStatusCommand,
  addSimulateCommand,
];

const program = new Command("tutti")
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError("(add --help for the options)")
  .exitOverride();
if (wantsJson()) {
  const outputError = (text: string): void => {
    const message = text.replace(/^error: /, "").trim();
    sayError("mistake", message, [{ message }]);
  };
  program.configureOutput({ outputError }).showHelpAfterError(false);
}
for (const addCommand of COMMANDS) addCommand(program);

// People leave out the command, as they would with `node`.
if (!wantsJson() && /^[^-].*\.(?:ya?ml|json)$/i.test(process.argv[2] ?? ""))
  program.showHelpAfterError('To run a workflow, write "tutti run" before its file.');

// Whoever reads the output may stop early, as with `| head`. Writers that care learn of it from their callbacks.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

guardProcess({
  json: wantsJson(),
  runsWorkflows: ["run", "record", "replay", "ui", "peer"].includes(process.argv[2] ?? ""),
  warn: sayWarning,
});

// Standard output is for data, and users' modules print too.
Object.assign(console, { log: console.error, info: console.error, debug: console.error });

/** Left alone, Node would exit with status 0, and say nothing. A run listens for the same event, and can say more. */
function reportStall(): void {
  sayError(
    "stuck",
    "The command cannot finish: it awaits a promise that will never settle, perhaps at the top of a module.",
  );
  process.exitCode = EXIT.failed;
}

async function main(): Promise<void> {
  process.once("beforeExit", () => process.once("exit", reportStall));
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.mistake;
    else process.exitCode = reportError(error);
  }

  // A timer or socket that a user's module left open must not keep a finished command alive.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))),
  );
  process.off("exit", reportStall);
  exitProcess();
}

void main();
