import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import { AREA_PARAM, checkArea } from "../../operators/floor/area.ts";
import { hostAccess, INTERFACE_PARAM, LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";
import type { SenderParams, SenderState, TrackSender } from "./sender.ts";

const TUIO_PORT = { ...PORT, default: 3333, summary: "The UDP port." } as const;
const PSN_PORT = { ...TUIO_PORT, default: 56_565 } as const;

const TIMEOUT = {
  type: "duration",
  default: "3s",
  summary: "A sender that is silent for this long has its tracks removed.",
} as const;

const RENUMBER = {
  type: "boolean",
  default: false,
  summary: "Gives each newcomer the lowest free number from 1, for a receiver with a fixed patch.",
} as const;

const UP = {
  type: "choice",
  choices: ["y", "z"],
  default: "y",
  summary: "The axis that points up in the packets. The specification says `y`; some systems use `z`.",
} as const;

const SENDS_TRACKS = {
  role: "actuator",
  physical: true,
  description:
    "Takes any value that lists positions, best with the ids that `track` gives. The list is repeated until the " +
    "next comes, and null stands for nobody. See [Tracking systems](trackers.md).",
  access: hostAccess,
  process: (value: unknown, context: Context<SenderParams, SenderState, TrackSender>) =>
    context.resource.take(value, context),
  close: (sender: TrackSender, ended: boolean) => sender.close(ended),
} as const;

export const tuioIn = defineOperator({
  name: "tuio-in",
  role: "sensor",
  summary: "Receives cursors, objects and blobs over TUIO 1.1.",
  description:
    "Emits `{ tracks: [{ id, x, y, vx, vy }] }` for each frame, with `z`, `marker`, `angle`, `area` and `box` where " +
    "the profile has them. See [Tracking systems](trackers.md).",
  example: { host: "0.0.0.0", area: [8, 6] },
  output: "record",
  params: {
    host: LISTEN_HOST_PARAM,
    port: TUIO_PORT,
    area: { ...AREA_PARAM, summary: "The floor's `[width, depth]`, to emit positions in its units." },
    timeout: TIMEOUT,
  },
  check: ({ area }) => checkArea(area),
  access: hostAccess,
  async listen(context) {
    const [{ receiveTracks }, { TuioReader }] = await Promise.all([
      import("./receiver.ts"),
      import("./tuio.ts"),
    ]);
    await receiveTracks(context, "TUIO", new TuioReader(context.params.area));
  },
});

export const tuioOut = defineOperator({
  name: "tuio-out",
  summary: "Sends positions over TUIO 1.1.",
  example: { host: "192.168.1.60", area: [8, 6] },
  params: {
    host: { type: "string", default: "127.0.0.1", summary: "The receiver." },
    port: { ...TUIO_PORT, min: 1 },
    profile: {
      type: "choice",
      choices: ["cursor", "blob"],
      default: "cursor",
      summary: "`blob` also sends the size of each `box`. Fewer programs read it.",
    },
    area: { ...AREA_PARAM, summary: "The floor's `[width, depth]`, where positions come in its units." },
    renumber: RENUMBER,
  },
  check: ({ area }) => checkArea(area),
  async open(context) {
    const [{ TrackSender }, { tuioWriter }] = await Promise.all([import("./sender.ts"), import("./tuio.ts")]);
    return TrackSender.open(context, tuioWriter(context.node, context.params.profile, context.params.area));
  },
  ...SENDS_TRACKS,
});

export const psnIn = defineOperator({
  name: "psn-in",
  role: "sensor",
  summary: "Receives a stage's trackers over PosiStageNet 2.",
  description:
    "Emits `{ tracks: [{ id, x, y, z }] }` for each frame, in metres with `z` as the height, and with `name`, `vx`, " +
    "`vy`, `vz`, `orientation` and `validity` where they are sent. See [Tracking systems](trackers.md).",
  example: { host: "multicast", up: "z" },
  output: "record",
  params: {
    host: {
      ...LISTEN_HOST_PARAM,
      summary: "The address or group to listen on, `0.0.0.0` for all, or `multicast` for 236.10.10.10.",
    },
    port: PSN_PORT,
    interface: INTERFACE_PARAM,
    up: UP,
    timeout: TIMEOUT,
  },
  access: hostAccess,
  async listen(context) {
    const [{ receiveTracks }, { PsnReader }] = await Promise.all([
      import("./receiver.ts"),
      import("./psn.ts"),
    ]);
    await receiveTracks(context, "PosiStageNet", new PsnReader(context.params.up));
  },
});

export const psnOut = defineOperator({
  name: "psn-out",
  summary: "Sends positions to desks and media servers over PosiStageNet 2.",
  example: { host: "multicast", renumber: true, height: 1.4 },
  params: {
    host: {
      type: "string",
      default: "127.0.0.1",
      summary: "The receiver or group, or `multicast` for 236.10.10.10.",
    },
    port: { ...PSN_PORT, min: 1 },
    interface: INTERFACE_PARAM,
    name: { type: "string", default: "Tutti", summary: "The system's name, which receivers show." },
    up: UP,
    height: { type: "number", default: 0, summary: "The height in metres of a position with no `z`." },
    area: {
      ...AREA_PARAM,
      summary: "The floor's `[width, depth]` in metres, where positions come as fractions of it.",
    },
    renumber: RENUMBER,
  },
  check: ({ area }) => checkArea(area),
  async open(context) {
    const [{ TrackSender }, { psnWriter }] = await Promise.all([import("./sender.ts"), import("./psn.ts")]);
    return TrackSender.open(context, psnWriter(context.params));
  },
  ...SENDS_TRACKS,
});
