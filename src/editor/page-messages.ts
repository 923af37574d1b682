import { z } from "zod";
import type { Command, MeshCommand, PageMessage, RehearsalCommand } from "./protocol.ts";

const id = z.number();
const name = z.string();
const file = z.string().optional();
const version = z.object({ text: z.string(), version: z.string() });

const MESH_COMMANDS = [
  z.object({ type: z.literal("deploy"), id, paced: z.boolean() }),
  z.object({ type: z.literal("follow"), id, name }),
  z.object({ type: z.literal("unfollow"), id }),
  z.object({ type: z.literal("undeploy"), id, name }),
] as const;

const REHEARSAL_COMMANDS = [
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

/** All that a page may send. It is apart from protocol.ts, so that the page does not load zod. */
export const PAGE_MESSAGE: z.ZodType<PageMessage> = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("edit"),
    id,
    file,
    within: z.string().optional(),
    serial: z.number(),
    text: z.string(),
    base: version,
    live: z.boolean(),
  }),
  z.object({ type: z.literal("save"), id, file, text: z.string(), base: z.string() }),
  z.object({ type: z.literal("open"), id, file, use: z.string() }),
  z.object({ type: z.literal("create"), id, file, name: z.string(), text: z.string() }),
  z.object({ type: z.literal("grant"), id, ids: z.array(z.string()) }),
  z.object({ type: z.literal("askTerminal"), id, ids: z.array(z.string()) }),
  z.object({ type: z.literal("examples"), id }),
  z.object({ type: z.literal("start"), id, paced: z.boolean() }),
  z.object({ type: z.literal("stop"), id }),
  ...MESH_COMMANDS,
  ...REHEARSAL_COMMANDS,
  z.object({ type: z.literal("seen") }),
  z.object({
    type: z.literal("watch"),
    output: z.string().optional(),
    backdrop: z.string().optional(),
    peeks: z.array(z.string()),
    plan: z.boolean(),
  }),
]);

export function isMeshCommand(command: Command): command is MeshCommand {
  return MESH_COMMANDS.some(({ shape }) => shape.type.value === command.type);
}

export function isRehearsalCommand(command: Command): command is RehearsalCommand {
  return REHEARSAL_COMMANDS.some(({ shape }) => shape.type.value === command.type);
}
