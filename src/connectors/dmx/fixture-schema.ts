import { z } from "zod";

/** The parts of the Open Fixture Library's format that Tutti reads. Other members are ignored. */

const text = z.string().max(1_000);
const level = z.int().min(0);
const MOST_ITEMS = 4_096;
const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).max(MOST_ITEMS);

const capability = z.object({
  type: text,
  dmxRange: z.tuple([level, level]).optional(),
  comment: z.string().optional(),
  color: text.optional(),
  colors: listOf(text).optional(),
  angleStart: text.optional(),
  angleEnd: text.optional(),
  brightness: text.optional(),
  brightnessStart: text.optional(),
  brightnessEnd: text.optional(),
  shutterEffect: text.optional(),
  effectName: text.optional(),
  effectPreset: text.optional(),
  wheel: z.union([text, listOf(text)]).optional(),
  slotNumber: z.number().optional(),
  switchChannels: z.record(z.string(), text.nullable()).optional(),
});

const channel = z.object({
  fineChannelAliases: z.array(text).max(3).optional(),
  dmxValueResolution: z.enum(["8bit", "16bit", "24bit", "32bit"]).optional(),
  defaultValue: z.union([level, z.string().regex(/^\d+(\.\d+)?%$/)]).optional(),
  capability: capability.optional(),
  capabilities: listOf(capability).optional(),
});

const matrixInsert = z.object({
  insert: z.literal("matrixChannels"),
  repeatFor: z.union([z.string().regex(/^eachPixel(ABC|Group|[XYZ]{3})$/), listOf(text)]),
  channelOrder: z.enum(["perPixel", "perChannel"]),
  templateChannels: listOf(text.nullable()),
});

const physical = z.object({ lens: z.object({ degreesMinMax: listOf(z.number()).optional() }).optional() });
const count = z.int().min(1);

const matrix = z.object({
  pixelCount: z.tuple([count, count, count]).optional(),
  pixelKeys: listOf(listOf(listOf(text.nullable()))).optional(),
  pixelGroups: z.record(z.string(), z.unknown()).optional(),
});

const slot = z.object({
  type: text,
  name: text.optional(),
  colors: listOf(text).optional(),
  resource: z.unknown().optional(),
});

const mode = z.object({
  name: text,
  shortName: text.optional(),
  physical: physical.optional(),
  channels: listOf(z.union([text, z.null(), matrixInsert])),
});

export const FIXTURE_FILE = z.object({
  name: text,
  physical: physical.optional(),
  matrix: matrix.optional(),
  wheels: z.record(z.string(), z.object({ slots: listOf(slot) })).optional(),
  availableChannels: z.record(z.string(), channel).optional(),
  templateChannels: z.record(z.string(), channel).optional(),
  modes: listOf(mode).min(1),
});

export type FixtureFile = z.infer<typeof FIXTURE_FILE>;
export type FileChannel = z.infer<typeof channel>;
export type FileCapability = z.infer<typeof capability>;
export type FileMode = z.infer<typeof mode>;
export type FileMatrix = z.infer<typeof matrix>;
