import { isIPv4 } from "node:net";
import type { Context } from "../../core/context.ts";
import type { Kind } from "../../core/kinds.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { mistakesOf, ParamError } from "../nested-params.ts";
import { hostAccess, INTERFACE_PARAM, LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";
import { checkPatch } from "./check-patch.ts";
import type { Output } from "./output.ts";
import { ARTNET_PORT } from "./packets.ts";
import { CHANNEL_PARAMS, type ChannelParams, PATCH_PARAMS, type PatchParams } from "./params.ts";
import { namedChannelsOf } from "./patch.ts";
import type { PlaybackState } from "./playback.ts";

const SACN_PORT = 5568;
const SACN_UNIVERSE = {
  type: "number",
  integer: true,
  min: 1,
  max: 63_999,
  default: 1,
  summary: "The universe.",
} as const;

const ARTNET_UNIVERSE = {
  ...SACN_UNIVERSE,
  min: 0,
  max: 32_767,
  default: 0,
  summary: "The port address: 256 × net + 16 × sub-net + universe.",
} as const;

const OUT_DESCRIPTION =
  'A value is a level, a colour such as `"#ff8800"`, a list of these, or a record of them by channel number, ' +
  "channel name or fixture. A record may also have `master` and `blackout`. Levels hold until they are changed, " +
  "and are sent again every 800 ms. See [Lights](lights.md).";

const IN_DESCRIPTION =
  "Emits a list of the levels from `channel` on, whenever they change. With `channels` it emits a record of " +
  "those, and each has a port of its own too. The port `online` says whether anything is sending. " +
  "See [Lights](lights.md#from-a-desk).";

export function patchAccess(params: PatchParams & { host: string; port: number }): string[] {
  const files = [params.fixture ?? [], Object.values(params.types ?? {})].flat();
  return [`net:${params.host}:${params.port}`, ...files.map((path) => `read:${path}`)];
}

type OutputContext = Context<unknown, PlaybackState, Pick<Output, "show" | "resume">>;

/** What every operator that sets levels does with its `Output`. */
export const SETS_LEVELS = {
  role: "actuator",
  // In an edit the new node opens before the old one closes, so that the stream has no gap.
  overlaps: true,
  process(value: unknown, context: OutputContext): void {
    context.state = context.resource.show(value, context.key, context.state);
  },
  onResume({ resource, key, state }: OutputContext): void {
    resource.resume(key, state);
  },
  close: (output: Pick<Output, "show" | "resume" | "close">, ended: boolean, goesOn?: boolean) =>
    output.close(ended, goesOn),
} as const;

function checkCid(cid: string | undefined): ParamMistake[] {
  if (cid === undefined || /^[\da-f]{8}(-?[\da-f]{4}){4}[\da-f]{8}$/i.test(cid)) return [];
  const hint = "Write 32 hexadecimal digits, like 3f2a9c1e-7b54-4d08-9a61-c0de5e771a20.";
  return [{ param: "cid", message: '"cid" must be a UUID.', hint }];
}

export const sacnOut = defineOperator({
  name: "sacn-out",
  physical: true,
  summary: "Sets DMX levels over sACN (E1.31).",
  description: OUT_DESCRIPTION,
  example: { universe: 1, channels: { dimmer: 1, color: 2 }, full: 1, failsafe: { dimmer: 0.3 } },
  params: {
    host: {
      type: "string",
      default: "127.0.0.1",
      summary: "The receiver, or `multicast` for the universe's group.",
    },
    port: { ...PORT, min: 1, default: SACN_PORT, summary: "The receiver's port." },
    universe: SACN_UNIVERSE,
    ...PATCH_PARAMS,
    priority: {
      type: "number",
      integer: true,
      min: 0,
      max: 200,
      default: 100,
      summary: "Receivers follow the source with the highest.",
    },
    interface: INTERFACE_PARAM,
    cid: {
      type: "string",
      summary: "The UUID that receivers know it by. If absent, it is made from the workflow's name.",
    },
  },
  check: (params) => [...checkPatch(params, SACN_UNIVERSE), ...checkCid(params.cid)],
  access: patchAccess,
  open: async (context) => (await import("./senders.ts")).openSacn(context),
  ...SETS_LEVELS,
});

export const artnetOut = defineOperator({
  name: "artnet-out",
  physical: true,
  summary: "Sets DMX levels over Art-Net.",
  description: OUT_DESCRIPTION,
  example: { universe: 0, channel: 17, failsafe: 0, failsafeAfter: "5s" },
  params: {
    host: { type: "string", default: "127.0.0.1", summary: "The receiver." },
    port: { ...PORT, min: 1, default: ARTNET_PORT, summary: "The receiver's port." },
    universe: ARTNET_UNIVERSE,
    ...PATCH_PARAMS,
    broadcast: { type: "boolean", default: false, summary: "Lets `host` be a broadcast address." },
    sourcePort: {
      ...PORT,
      summary: "The port to send from, or 0 for any. If absent: 6454, unless this machine may need that.",
    },
  },
  check: (params) => checkPatch(params, ARTNET_UNIVERSE),
  access: (params) => [
    ...patchAccess(params),
    ...(params.sourcePort ? [`net:0.0.0.0:${params.sourcePort}`] : []),
  ],
  open: async (context) => (await import("./senders.ts")).openArtnet(context),
  ...SETS_LEVELS,
});

const RECEIVER_PARAMS = {
  ...CHANNEL_PARAMS,
  senders: { type: "list", of: { type: "string" }, summary: "The only addresses to take levels from." },
} as const;

type ReceiverParams = ChannelParams & { host: string; port: number; senders: readonly string[] | undefined };

const GETS_LEVELS = {
  role: "sensor",
  description: IN_DESCRIPTION,
  check: (params: ReceiverParams) =>
    mistakesOf(() => {
      const taken = [...namedChannelsOf(params).keys()].find((name) => name === "" || name === "online");
      if (taken !== undefined)
        throw new ParamError("channels", `"${taken}" is a port already.`, "Rename it.");
      const wrong = params.senders?.find((address) => !isIPv4(address));
      if (wrong !== undefined) throw new ParamError("senders", `"${wrong}" is not an IPv4 address.`);
    }),
  ports: ({ channels = {} }: ReceiverParams): Record<string, Kind> => ({
    ...Object.fromEntries(Object.keys(channels).map((name) => [name, "number"])),
    online: "boolean",
  }),
  access: hostAccess,
} as const;

export const sacnIn = defineOperator({
  name: "sacn-in",
  summary: "Reads the DMX levels that a desk sends over sACN (E1.31).",
  example: { universe: 2, channels: { speed: 1, size: { at: 2, bits: 16 } }, full: 1 },
  params: {
    host: {
      ...LISTEN_HOST_PARAM,
      summary:
        "The address to listen on, `multicast` for the universe's group, or `0.0.0.0` for all of these.",
    },
    port: { ...PORT, default: SACN_PORT, summary: "The port to listen on." },
    universe: SACN_UNIVERSE,
    ...RECEIVER_PARAMS,
    interface: INTERFACE_PARAM,
  },
  ...GETS_LEVELS,
  listen: async (context) => (await import("./receivers.ts")).listenToSacn(context),
});

export const artnetIn = defineOperator({
  name: "artnet-in",
  summary: "Reads the DMX levels that a desk sends over Art-Net, and answers its ArtPoll.",
  example: { universe: 1, channels: { speed: 1 }, full: 1 },
  params: {
    host: LISTEN_HOST_PARAM,
    port: { ...PORT, default: ARTNET_PORT, summary: "The port to listen on." },
    universe: ARTNET_UNIVERSE,
    ...RECEIVER_PARAMS,
  },
  ...GETS_LEVELS,
  listen: async (context) => (await import("./receivers.ts")).listenToArtnet(context),
});
