import { isIP } from "node:net";
import { defineOperator, LATENESS_PARAM } from "../../core/operator.ts";
import type { ParamsOf } from "../../core/params.ts";
import { mistakesOf, ParamError } from "../nested-params.ts";
import { LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";
import { controlsOf, portsOf } from "./controls.ts";
import { Feed, type FeedState } from "./feed.ts";

const PARAMS = {
  controls: {
    type: "map",
    of: { type: "any" },
    required: true,
    summary:
      "By name: `button`, `toggle`, `fader`, `xy`, `color`, `cues`, `readout`, `touch` or `motion`, or `{ type, label, … }`.",
  },
  title: { type: "string", summary: "The page's heading. The node's name, if absent." },
  host: LISTEN_HOST_PARAM,
  port: {
    ...PORT,
    default: 8088,
    summary: "The port to serve on. With 0, any free one, and nothing is kept.",
  },
  token: {
    type: "string",
    secret: true,
    summary: "The secret in its address. If absent, one is made and kept.",
  },
  remember: { type: "boolean", default: true, summary: "If false, each start puts the controls back." },
  file: { type: "path", summary: "Where to keep the token, the values and the certificate." },
  peers: {
    type: "list",
    of: { type: "string" },
    summary: "In a mesh, the address of each peer that may serve it.",
  },
  tls: { type: "boolean", summary: "Serves HTTPS. If absent, it does where `motion` or `cert` needs that." },
  cert: { type: "path", summary: "A certificate of your own, in PEM form." },
  privateKey: { type: "path", summary: "The key of `cert`." },
  lateness: LATENESS_PARAM,
} as const;

export type PanelParams = ParamsOf<typeof PARAMS>;

function checkPanel({ controls, token, peers, port, tls, cert, privateKey }: PanelParams): void {
  controlsOf(controls);
  if (token !== undefined && !/^[\w.~-]{8,200}$/.test(token)) {
    throw new ParamError("token", "A token is 8 to 200 letters, digits, dots, dashes or underscores.");
  }
  if ((cert === undefined) !== (privateKey === undefined) || (cert !== undefined && tls === false)) {
    throw new ParamError(
      cert === undefined ? "privateKey" : "cert",
      '"cert" and "privateKey" go together, with TLS.',
    );
  }
  const wrong = peers?.find((peer) => isIP(peer) !== 4 && !/^[a-z][a-z\d.-]*$/i.test(peer));
  if (wrong !== undefined) {
    throw new ParamError(
      "peers",
      `"${wrong}" is not an IPv4 address or a host's name.`,
      "Leave out the port.",
    );
  }
  if (peers && (token === undefined || port === 0)) {
    throw new ParamError("peers", 'Phones can follow the panel only if it has a "token" and a fixed "port".');
  }
}

export const panel = defineOperator({
  name: "panel",
  role: "sensor",
  summary: "Serves a page of buttons, faders and read-outs to phones.",
  description:
    "It prints its address, and a QR code where phones can reach it. Each control is a port. The main port gives " +
    "all toggles, faders, pads and colours in one record, and `phones` counts the phones. See [The panel](panel.md).",
  example: { controls: { go: "button", master: { type: "fader", value: 1 }, blackout: "toggle" } },
  params: PARAMS,
  check: (params) => mistakesOf(() => checkPanel(params)),
  output: "record",
  ports: ({ controls }) => portsOf(controls),
  access: ({ host, port, file, cert, privateKey }) => [
    `net:${host}:${port}`,
    ...(file === undefined ? [] : [`write:${file}`]),
    ...(cert === undefined ? [] : [`read:${cert}`, `read:${privateKey}`]),
  ],
  listen: async (context) => (await import("./serve.ts")).servePanel(context),
});

const OUT_PARAMS = {
  to: { type: "string", required: true, summary: "`PANEL.CONTROL`, or `PANEL` for a record by control." },
} as const;

export const panelOut = defineOperator<typeof OUT_PARAMS, FeedState, Feed>({
  name: "panel-out",
  role: "actuator",
  summary: "Shows values on a panel.",
  description:
    "It fills a `readout`, marks the cue that stands in a list of `cues`, or moves a toggle, fader, pad or colour. " +
    "A control that it moves emits nothing. See [The panel](panel.md#read-outs).",
  example: { to: "desk.scene" },
  params: OUT_PARAMS,
  open: (context) => new Feed(context),
  process(value, context): void {
    context.state = context.resource.show(value);
  },
  onResume: ({ resource, state }) => resource.resume(state),
  close: (feed) => feed.close(),
});
