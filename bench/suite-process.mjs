// Runs the suite whose file is the argument, and sends its parent the report.
import { pathToFileURL } from "node:url";
import { MissingProgram } from "./programs.mjs";

const outcome = await import(pathToFileURL(process.argv[2])).then(
  ({ default: report }) => ({ report }),
  (error) => {
    if (error instanceof MissingProgram) return { skipped: error.message };
    throw error;
  },
);
process.send(outcome, () => process.exit());
