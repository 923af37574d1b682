import type { Command } from "commander";

export function addOperatorsCommand(program: Command): void {
  program
    .command("operators")
    .description("list the built-in operators, or describe one")
    .argument("[name]", "a built-in operator, a module or a package")
    .option("--json", "print the result as JSON")
    .action(async (name: string | undefined, { json = false }: { json?: boolean }) => {
      const { listOperators, showOperator } = await import("../operator-pages.ts");
      if (name === undefined) listOperators(json);
      else await showOperator(name, json);
    });
}
