import { defineOperator, LATENESS_PARAM, type Operator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { localAddressFor } from "../hosts.ts";
import { hostAccess, LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";
import { standsByOn } from "../standby.ts";
import { OSC_TYPES } from "./encode.ts";
import { compilePattern, LONGEST_ADDRESS } from "./pattern.ts";

function addressMistakes(address: string | undefined): ParamMistake[] {
  const mistake = (message: string): ParamMistake[] => [
    {
      param: "address",
      message,
      hint: "Write one such as /stage/fader1, or a pattern such as /phone/*/accel.",
    },
  ];
  if (address === undefined) return [];
  if (!address.startsWith("/")) return mistake("An OSC address starts with /.");
  if (address.length > LONGEST_ADDRESS)
    return mistake(`An OSC address has at most ${LONGEST_ADDRESS} characters.`);
  return compilePattern(address) ? [] : mistake("A bracket in this address is not closed.");
}

function typesMistakes(types: string | undefined): ParamMistake[] {
  const unknown = [...(types ?? "")].find((type) => !OSC_TYPES.includes(type));
  if (unknown === undefined) return [];
  const hint = `Write one letter for each argument, as in "iff", from: ${[...OSC_TYPES].join(" ")}.`;
  return [{ param: "types", message: `There is no OSC type "${unknown}".`, hint }];
}

const oscIn = defineOperator({
  name: "osc-in",
  role: "sensor",
  standby: ({ host }) => standsByOn(host),
  summary: "Receives Open Sound Control messages over UDP.",
  description:
    "Emits `{ address, args }` with plain values. A message in a bundle has the bundle's tag as its time, " +
    "put right if the sender's clock is wrong. " +
    "Several nodes may listen on one port. See [OSC](osc.md).",
  example: { port: 9000, address: "/phone/*/accel" },
  output: "record",
  params: {
    port: { ...PORT, required: true, summary: "The UDP port, or 0 for any free one." },
    host: LISTEN_HOST_PARAM,
    address: { type: "string", summary: "An OSC address or pattern. All messages are taken if absent." },
    time: {
      type: "choice",
      choices: ["auto", "arrival", "tag"],
      default: "auto",
      summary: "A bundle's time: its tag, corrected for a wrong clock; its arrival; or its tag as it is.",
    },
    lateness: LATENESS_PARAM,
  },
  check: ({ address }) => addressMistakes(address),
  access: hostAccess,
  timing: () => "arrival",
  async listen(context) {
    const { listenForOsc } = await import("./receiver.ts");
    await listenForOsc(context);
  },
});

const oscOut = defineOperator({
  name: "osc-out",
  role: "actuator",
  physical: true,
  summary: "Sends each value as an Open Sound Control message over UDP.",
  description:
    "The arguments are the value's `args`, or else the value itself, its items or its members in order. " +
    "A number is a float unless `types` says otherwise. See [OSC](osc.md).",
  example: { port: 9001, address: "/light/level", types: "f" },
  params: {
    host: { type: "string", default: "127.0.0.1", summary: "The machine to send to." },
    port: { ...PORT, min: 1, required: true, summary: "Its UDP port." },
    localPort: {
      ...PORT,
      min: 1,
      summary: "The port to send from. An `osc-in` on that port hears the replies. Any free one if absent.",
    },
    address: {
      type: "string",
      adjustable: true,
      summary: "The OSC address. The value's own `address` if absent.",
    },
    types: { type: "string", adjustable: true, summary: "One letter for each argument's type, as `iff`." },
  },
  check: ({ address, types }) => [...addressMistakes(address), ...typesMistakes(types)],
  access: ({ host, port, localPort }) => [
    `net:${host}:${port}`,
    ...(localPort === undefined ? [] : [`net:${localAddressFor(host)}:${localPort}`]),
  ],
  async open(context) {
    const { OscSender } = await import("./sender.ts");
    return OscSender.open(context);
  },
  process: (value, { resource, params }) => resource.send(value, params),
  close: (sender) => sender.close(),
});

export const oscOperators: readonly Operator[] = [oscIn, oscOut];
