import { defineOperator } from "../../core/operator.ts";
import { programPath } from "./program-path.ts";

export const subprocess = defineOperator({
  name: "subprocess",
  summary: "Hands each object to a program in any language, and emits what it answers.",
  description:
    "The program reads and writes lines of JSON, with frames and audio as raw bytes: see docs/subprocess.md. If it dies or hangs, the object that it held is dropped and it is started again.",
  example: { command: ["python3", "detect.py"], options: { threshold: 0.5 } },
  params: {
    command: {
      type: "list",
      of: { type: "string" },
      required: true,
      summary: "The program and its arguments. No shell reads them.",
    },
    cwd: { type: "path", default: ".", summary: "The folder that it runs in." },
    options: { type: "any", summary: "Given to the program when it starts." },
    timeout: { type: "duration", default: "10s", adjustable: true, summary: "How long one object may take." },
  },
  check({ command: [program], timeout }) {
    if (timeout === 0) return [{ param: "timeout", message: '"timeout" must be above zero.' }];
    if (program && !/^[^/\\]*\s/.test(program)) return [];
    const hint = "List the program and each argument apart, as in [python3, detect.py].";
    return [{ param: "command", message: "The command must start with a program's name alone.", hint }];
  },
  access: ({ command: [program = ""], cwd }) => [`exec:${programPath(program, cwd)}`],
  open: async (context) => (await import("./supervisor.ts")).supervise(context),
  async process(value, context) {
    for (const result of await context.resource.call(value, context.time, context.key)) context.emit(result);
  },
  close: (supervisor) => supervisor.close(),
});
