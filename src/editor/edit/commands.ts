import { z } from "zod";

const id = z.number();
const file = z.string().optional();
const version = z.object({ text: z.string(), version: z.string() });

/** The commands of a page that are about the workflow's files. */
export const EDITING_COMMANDS = [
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
] as const;
