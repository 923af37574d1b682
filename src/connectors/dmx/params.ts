import type { ParamsOf } from "../../core/params.ts";
import { CHANNEL_COUNT } from "./packets.ts";

export const CHANNEL = { type: "number", integer: true, min: 1, max: CHANNEL_COUNT } as const;
export const MOST_UNIVERSES = 256;

const METRES = { type: "list", of: { type: "number", min: -10_000, max: 10_000 } } as const;

export const RIGGING_PARAMS = {
  position: { ...METRES, summary: "Where it is: `[x, y, height]` in metres." },
  mount: {
    type: "choice",
    choices: ["hanging", "standing"],
    default: "hanging",
    summary: "Which way up it is.",
  },
  facing: {
    type: "number",
    min: -3_600,
    max: 3_600,
    default: 90,
    summary: "Where it leans at the middle of its pan as the tilt rises: degrees from the x axis towards y.",
  },
  invert: {
    type: "list",
    of: { type: "choice", choices: ["pan", "tilt"] },
    default: [],
    summary: "The motors that turn the other way.",
  },
} as const;

/** An entry of `channels`. */
export const NAMED_CHANNEL = {
  at: { ...CHANNEL, required: true, summary: "Its channel, or that of its high byte." },
  bits: { type: "choice", choices: ["8", "16", "24"], default: "8", summary: "Its resolution." },
  fine: { ...CHANNEL, summary: "Where its lower bytes are, if they do not follow the high one." },
  full: { type: "number", min: Number.MIN_VALUE, summary: "The number that means full, for this channel." },
  dims: { type: "boolean", summary: "Whether the master and the blackout take it down." },
} as const;

/** An entry of `fixtures`. */
export const RIGGED_FIXTURE = {
  type: { type: "any", required: true, summary: "Its type's name, or a list of its channels' names." },
  at: { ...CHANNEL, required: true, summary: "Its address." },
  mode: { type: "string", summary: "The mode of its file that it is set to." },
  universe: { type: "number", integer: true, min: 0, summary: "Its universe, if that is not the node's." },
  ...RIGGING_PARAMS,
  target: { ...METRES, summary: "The `[x, y]` that a fixed light points at." },
  beam: { type: "number", min: 1, max: 170, summary: "The width of its beam, in degrees." },
} as const;

export const CHANNEL_PARAMS = {
  channel: { ...CHANNEL, default: 1, summary: "The fixture's address: the channel that counts as 1." },
  channels: {
    type: "map",
    of: { type: "any", min: 1, max: 512 },
    summary:
      "Names for channels, counted from `channel`: each a number, or `{ at, bits, fine, full, dims }`.",
  },
  full: { type: "number", default: 255, summary: "The number that means full: 1 for fractions." },
} as const;

/** What every node that sets levels takes. */
export const PATCH_PARAMS = {
  ...CHANNEL_PARAMS,
  fixture: { type: "path", summary: "An Open Fixture Library file, for one fixture at `channel`." },
  mode: { type: "string", summary: "The mode that `fixture` is set to." },
  fixtures: {
    type: "map",
    of: { type: "any" },
    summary: "A rig, by name: each `{ type, at, mode, universe, position }`.",
  },
  types: { type: "map", of: { type: "path" }, summary: "Open Fixture Library files, by a name for `type`." },
  universes: {
    type: "number",
    integer: true,
    min: 1,
    max: MOST_UNIVERSES,
    default: 1,
    summary: "How many universes a list of pixels may run on through.",
  },
  pixel: { ...CHANNEL, default: 3, summary: "The channels of one pixel, which stay in one universe." },
  merge: {
    type: "choice",
    choices: ["latest", "highest"],
    summary:
      "Which level wins where other nodes, or other keys, set the same channel. If absent, the latest.",
  },
  failsafe: { type: "any", summary: "The look at the start, at the end, and after `failsafeAfter`." },
  failsafeAfter: { type: "duration", summary: "How long a silence brings on the failsafe look." },
} as const;

export type ChannelParams = ParamsOf<typeof CHANNEL_PARAMS>;
export type PatchParams = ParamsOf<typeof PATCH_PARAMS> & { readonly universe: number };
