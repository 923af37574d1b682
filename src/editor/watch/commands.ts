import { z } from "zod";
import type { Command, MeshCommand, RehearsalCommand } from "../protocol.ts";

const id = z.number();
const name = z.string();

export const MESH_COMMANDS = [
  z.object({ type: z.literal("deploy"), id, paced: z.boolean() }),
  z.object({ type: z.literal("follow"), id, name }),
  z.object({ type: z.literal("unfollow"), id }),
  z.object({ type: z.literal("undeploy"), id, name }),
] as const;

export const REHEARSAL_COMMANDS = [
  z.object({ type: z.literal("recordings"), id }),
  z.object({ type: z.literal("record"), id, lossy: z.boolean() }),
  z.object({ type: z.literal("endRecording"), id }),
  z.object({
    type: z.literal("replay"),
    id,
    name,
    startMs: z.number().min(0),
    loops: z.boolean(),
    isArmed: z.boolean(),
  }),
] as const;

export function isMeshCommand(command: Command): command is MeshCommand {
  return MESH_COMMANDS.some(({ shape }) => shape.type.value === command.type);
}

export function isRehearsalCommand(command: Command): command is RehearsalCommand {
  return REHEARSAL_COMMANDS.some(({ shape }) => shape.type.value === command.type);
}
