import { messageOf } from "../../core/errors.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { PORT } from "../shared-params.ts";
import { CHANNEL_COUNT, lookOf } from "./look.ts";

const CHANNEL = { type: "number", integer: true, min: 1, max: CHANNEL_COUNT } as const;

const LOOK_PARAMS = {
  channel: { ...CHANNEL, default: 1, summary: "The fixture's address: the channel that counts as 1." },
  channels: { type: "map", of: CHANNEL, summary: "Names for channels, counted from `channel`." },
  full: { type: "number", default: 255, summary: "The number that means full: 1 for fractions." },
  failsafe: { type: "any", summary: "The look at the start, at the end, and after `failsafeAfter`." },
  failsafeAfter: { type: "duration", summary: "How long a silence brings on the failsafe look." },
} as const;

const DESCRIPTION =
  'A value is a level, a colour such as `"#ff8800"`, a list of these, or a record of them by channel number or name. Levels hold until they are changed, and are sent again every 800 ms.';

function check(params: ParamsOf<typeof LOOK_PARAMS>): ParamMistake[] {
  const { full, failsafe, failsafeAfter, channel, channels = {} } = params;
  if (full <= 0) return [{ param: "full", message: '"full" must be above zero.' }];
  const beyond = Object.entries(channels).find(([, place]) => channel + place - 1 > CHANNEL_COUNT);
  if (beyond)
    return [{ param: "channels", message: `"${beyond[0]}" falls beyond channel ${CHANNEL_COUNT}.` }];
  if (failsafeAfter !== undefined && failsafe === undefined) {
    const hint = "For a blackout, add failsafe: 0.";
    return [{ param: "failsafeAfter", message: "There is no failsafe look to show.", hint }];
  }
  try {
    lookOf(failsafe, params);
    return [];
  } catch (error) {
    return [{ param: "failsafe", message: `The failsafe look cannot be shown: ${messageOf(error)}` }];
  }
}

export const sacnOut = defineOperator({
  name: "sacn-out",
  role: "actuator",
  physical: true,
  summary: "Sets DMX levels over sACN (E1.31).",
  description: DESCRIPTION,
  example: { universe: 1, channels: { dimmer: 1, color: 2 }, full: 1, failsafe: { dimmer: 0.3 } },
  params: {
    host: {
      type: "string",
      default: "127.0.0.1",
      summary: "The receiver, or `multicast` for the universe's group.",
    },
    port: { ...PORT, min: 1, default: 5568, summary: "The receiver's port." },
    universe: { type: "number", integer: true, min: 1, max: 63_999, default: 1, summary: "The universe." },
    ...LOOK_PARAMS,
    priority: {
      type: "number",
      integer: true,
      min: 0,
      max: 200,
      default: 100,
      summary: "Receivers follow the source with the highest.",
    },
    interface: { type: "string", summary: "This machine's address on the network to multicast on." },
  },
  check,
  access: ({ host, port }) => [`net:${host}:${port}`],
  open: async (context) => (await import("./output.ts")).openSacn(context),
  process: (value, { resource }) => resource.show(value),
  close: (output) => output.close(),
});

export const artnetOut = defineOperator({
  name: "artnet-out",
  role: "actuator",
  physical: true,
  summary: "Sets DMX levels over Art-Net.",
  description: DESCRIPTION,
  example: { universe: 0, channel: 17, failsafe: 0, failsafeAfter: "5s" },
  params: {
    host: { type: "string", default: "127.0.0.1", summary: "The receiver." },
    port: { ...PORT, min: 1, default: 6454, summary: "The receiver's port." },
    universe: {
      type: "number",
      integer: true,
      min: 0,
      max: 32_767,
      default: 0,
      summary: "The port address: 256 × net + 16 × sub-net + universe.",
    },
    ...LOOK_PARAMS,
    broadcast: { type: "boolean", default: false, summary: "Lets `host` be a broadcast address." },
  },
  check,
  access: ({ host, port }) => [`net:${host}:${port}`],
  open: async (context) => (await import("./output.ts")).openArtnet(context),
  process: (value, { resource }) => resource.show(value),
  close: (output) => output.close(),
});
