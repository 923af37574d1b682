import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import {
  checkDelimiter,
  checkReadParams,
  READ_PARAMS,
  RESEND_PARAM,
  readTiming,
  WRITE_PARAMS,
} from "../wire/params.ts";
import type { SerialParams } from "./connection.ts";

const PORT_PARAMS = {
  path: { type: "string", summary: "The port, as `/dev/ttyUSB0` or `COM3`. Give this or `device`." },
  device: {
    type: "string",
    summary: "The device's serial number, USB id or maker, as `tutti ports` lists them.",
  },
  baud: {
    type: "number",
    integer: true,
    min: 50,
    max: 20_000_000,
    default: 9_600,
    summary: "Bits a second.",
  },
  dataBits: {
    type: "number",
    integer: true,
    min: 5,
    max: 8,
    default: 8,
    summary: "The bits of each character.",
  },
  parity: { type: "choice", choices: ["none", "even", "odd"], default: "none", summary: "The parity bit." },
  stopBits: {
    type: "number",
    integer: true,
    min: 1,
    max: 2,
    default: 1,
    summary: "The bits after each character.",
  },
  flowControl: {
    type: "choice",
    choices: ["none", "hardware", "software"],
    default: "none",
    summary: "`hardware` is RTS/CTS, and `software` is XON/XOFF.",
  },
} as const;

const DESCRIPTION = "It needs `npm install serialport`. See [Serial ports, TCP and UDP](serial.md).";

function checkPort({ path, device }: SerialParams): ParamMistake[] {
  if ((path === undefined) !== (device === undefined) && (path || device)) return [];
  return [
    { param: "path", message: "Give either a `path` or a `device`.", hint: '"tutti ports" lists both.' },
  ];
}

function access({ path, device }: SerialParams): string[] {
  return [`device:${path ?? device}`];
}

export const serialIn = defineOperator({
  name: "serial-in",
  role: "sensor",
  summary: "Reads a serial port, as rows, lines or bytes, and opens it again after an unplug.",
  description: DESCRIPTION,
  example: { path: "/dev/ttyUSB0", baud: 115_200 },
  params: { ...PORT_PARAMS, ...READ_PARAMS, read: { ...READ_PARAMS.read, default: "rows" } },
  check: (params) => [...checkPort(params), ...checkReadParams(params)],
  access,
  timing: readTiming,
  async listen(context) {
    const [{ serialAddress }, { listenToWire }] = await Promise.all([
      import("./connection.ts"),
      import("../wire/reader.ts"),
    ]);
    await listenToWire(serialAddress(context.params), context);
  },
});

export const serialOut = defineOperator({
  name: "serial-out",
  role: "actuator",
  physical: true,
  summary: "Writes each value to a serial port, as a line or as bytes.",
  description: DESCRIPTION,
  example: { path: "/dev/ttyUSB0", baud: 115_200 },
  params: {
    ...PORT_PARAMS,
    ...WRITE_PARAMS,
    resend: RESEND_PARAM,
    warmUp: {
      type: "duration",
      default: "0s",
      summary: "How long values wait after the port has opened, for a board that then restarts.",
    },
  },
  check: (params) => [...checkPort(params), ...checkDelimiter(params)],
  access,
  overlaps: true,
  async open(context) {
    const [{ serialAddress }, { WireWriter }] = await Promise.all([
      import("./connection.ts"),
      import("../wire/writer.ts"),
    ]);
    return WireWriter.open(serialAddress(context.params), context);
  },
  process: (value, { resource, key }) => resource.send(value, key),
  close: (writer) => writer.close(),
});
