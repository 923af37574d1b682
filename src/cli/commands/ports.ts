import type { Command } from "commander";
import { formatTable, print, printJson, say } from "../output.ts";

export function addPortsCommand(program: Command): void {
  program
    .command("ports")
    .description("list this machine's serial ports")
    .option("--json", "print the result as JSON")
    .action(async ({ json = false }: { json?: boolean }) => {
      const { listPorts, loadBinding } = await import("../../connectors/serial/ports.ts");
      const ports = await listPorts(await loadBinding());
      const rows = ports.map(({ path, maker = "", id = "", serial = "" }) => [path, maker, id, serial]);
      if (json) printJson(ports);
      else if (rows.length === 0) say("There is no serial port.");
      else print(formatTable([["path", "maker", "USB id", "serial number"], ...rows]));
    });
}
