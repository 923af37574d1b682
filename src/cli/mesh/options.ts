import { type Command, Option } from "commander";
import type { MeshEvent } from "../../cluster/deploy/types.ts";
import { MistakeError } from "../../core/errors.ts";
import type { HostOptions } from "../../platform/mesh/host.ts";
import type { MeshOptions } from "../../platform/mesh/types.ts";
import { collect } from "../options.ts";
import { say } from "../output.ts";
import { completeFlags, isMeshCommand } from "./settings.ts";

export interface MeshFlags {
  readonly settings?: string;
  readonly mesh?: boolean;
  readonly name?: string;
  readonly key?: string;
  readonly join?: readonly string[];
  readonly mdns?: boolean;
  readonly listen?: string;
  readonly tag?: readonly string[];
  readonly operators?: readonly string[];
  readonly allow?: readonly string[];
  readonly bandwidth?: string;
  readonly state?: string;
  readonly quiet?: boolean;
  readonly json?: boolean;
}

export function allowOption(): Option {
  const forms = "read:DIR, write:DIR, net:HOST:PORT, device:NAME, exec:PATH, env:NAME or code (repeatable)";
  return new Option("--allow <grant>", forms).argParser<string[]>(collect);
}

/** For every command that reaches a mesh. */
export function addJoinOptions(command: Command): Command {
  if (!isMeshCommand(command)) command.option("--mesh", "join the mesh that TUTTI_KEY and TUTTI_JOIN name");
  return command
    .option("--settings <file>", "take these flags from a peer's settings file")
    .option("--key <file>", "the mesh's key, from tutti keygen (or TUTTI_KEY)")
    .option("--join <HOST:PORT>", "any member of the mesh (repeatable, or TUTTI_JOIN)", collect)
    .option("--mdns", "find members on the local network by multicast")
    .hook("preAction", completeFlags);
}

/** For those that become members of it. */
export function addPeerOptions(command: Command): Command {
  return addJoinOptions(command)
    .option("--name <name>", "what messages and tutti status call this peer")
    .option("--listen <HOST:PORT>", "where other peers reach this one (default: a free port on loopback)")
    .option("--tag <tag>", 'take nodes with this "where" (repeatable)', collect)
    .option("--operators <folder>", "offer the modules and packages in it (repeatable)", collect)
    .addOption(allowOption())
    .option("--bandwidth <rate>", 'what this peer has, for "needs", such as 100MB/s');
}

export function wantsMesh(flags: MeshFlags): boolean {
  const { settings, mesh, name, key, join, mdns, listen, tag, operators, allow, bandwidth } = flags;
  return [settings, mesh, name, key, join, mdns, listen, tag, operators, allow, bandwidth].some(
    (flag) => flag !== undefined,
  );
}

function printMeshEvent(event: MeshEvent, { quiet, json }: MeshFlags): void {
  if (event.type !== "warning" && (event.type !== "note" || quiet)) return;
  const parts = [event.type === "warning" && "warning", event.workflow, event.node, event.message];
  say(json ? JSON.stringify(event) : parts.filter(Boolean).join(": "));
}

export function meshOptionsOf(flags: MeshFlags): HostOptions {
  const { settings, name, key, join, mdns, listen, tag: tags, operators, allow, bandwidth, state } = flags;
  if (key === undefined)
    throw new MistakeError({
      message: "A mesh needs --key FILE.",
      hint: process.env.TUTTI_KEY
        ? "Add --mesh to use the one in TUTTI_KEY."
        : 'Make one with "tutti keygen FILE". TUTTI_KEY may name it too.',
    });
  const onEvent = (event: MeshEvent): void => printMeshEvent(event, flags);
  return { settings, name, key, join, mdns, listen, tags, operators, allow, bandwidth, state, onEvent };
}

export function visitOptionsOf(flags: MeshFlags): MeshOptions {
  const options = meshOptionsOf(flags);
  if (flags.join || flags.mdns) return options;
  throw new MistakeError({
    message: "Which mesh?",
    hint: "Name any member with --join HOST:PORT, or in TUTTI_JOIN.",
  });
}
