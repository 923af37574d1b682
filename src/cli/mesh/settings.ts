import { type Command, InvalidArgumentError } from "commander";
import { MistakeError } from "../../core/errors.ts";
import type { MeshFlags } from "./options.ts";

/** These reach a mesh whatever their flags. Any other command does so only if a flag asks for it. */
export function isMeshCommand(command: Command): boolean {
  return ["peer", "deploy", "stop", "status"].includes(command.name());
}

function takes(command: Command, flag: string): boolean {
  return command.options.some((option) => option.attributeName() === flag);
}

/** Where a command on a peer's own machine can call it. */
function ownAddress(listen: string | undefined): string[] {
  if (listen === undefined || /:0+$/.test(listen)) return [];
  return [listen.replace(/^0\.0\.0\.0:/, "127.0.0.1:").replace(/^\[::\]:/, "[::1]:")];
}

function parseMetrics(command: Command, written: string, file: string): unknown {
  try {
    return command.options.find(({ long }) => long === "--metrics")?.parseArg?.(written, undefined);
  } catch (error) {
    if (!(error instanceof InvalidArgumentError)) throw error;
    throw new MistakeError({
      message: '"metrics" is not [HOST:]PORT.',
      hint: error.message,
      location: { file },
    });
  }
}

async function flagsInFile(command: Command, file: string): Promise<object> {
  const { readSettings } = await import("../../platform/mesh/settings-file.ts");
  const { tags, metrics, ...settings } = await readSettings(file);
  if (takes(command, "listen"))
    return { ...settings, tag: tags, metrics: metrics && parseMetrics(command, metrics, file) };
  const { key, listen, join = [], mdns } = settings;
  return { key, mdns, join: [...ownAddress(listen), ...join] };
}

async function flagsInEnvironment(command: Command): Promise<object> {
  const { splitAddress } = await import("../../platform/mesh/network/address.ts");
  const addressesIn = (variable: string, leastPort: number): string[] => {
    const addresses = (process.env[variable] ?? "").split(/[\s,]+/).filter(Boolean);
    try {
      for (const address of addresses) splitAddress(address, leastPort);
      return addresses;
    } catch (error) {
      const [{ message = "", hint = "" } = {}] = (error as MistakeError).diagnostics;
      throw new MistakeError({ message: `${variable}: ${message}`, hint });
    }
  };
  const { join, listen }: MeshFlags = command.opts();
  return {
    key: process.env.TUTTI_KEY || undefined,
    join: join?.length ? undefined : addressesIn("TUTTI_JOIN", 1),
    // A run beside the peer on this machine could not have the same port.
    listen: command.name() === "peer" && !listen ? addressesIn("TUTTI_LISTEN", 0)[0] : undefined,
  };
}

/** A flag that was given wins, and a repeatable one adds to the list. */
function fillIn(command: Command, flags: object): void {
  for (const [flag, value] of Object.entries(flags)) {
    if (value === undefined || value.length === 0 || !takes(command, flag)) continue;
    const given = command.getOptionValue(flag);
    command.setOptionValue(
      flag,
      Array.isArray(value) ? [...new Set([...value, ...(given ?? [])])] : (given ?? value),
    );
  }
}

/** Gives a command the flags that stand in its settings file, and then those in the environment. */
export async function completeFlags(command: Command): Promise<void> {
  const { settings, mesh, key, join, mdns, listen, allow }: MeshFlags = command.opts();
  if (allow?.includes("code") && !takes(command, "listen"))
    throw new MistakeError({
      message: "--allow code is for peers. The editor's page cannot be given it.",
      hint: 'Start a peer with "tutti peer --allow code".',
    });
  const isAsked = [settings, mesh, key, join, mdns, listen].some((flag) => flag !== undefined);
  if (!isAsked && !isMeshCommand(command)) return;
  if (settings !== undefined) fillIn(command, await flagsInFile(command, settings));
  fillIn(command, await flagsInEnvironment(command));
}
