import type { Operator } from "../../core/operator.ts";
import { artnetOut, sacnOut } from "./dmx/operators.ts";
import { midiIn, midiOut } from "./midi/operators.ts";
import { monitor } from "./monitor/operator.ts";
import { mqttIn, mqttOut } from "./mqtt/operators.ts";
import { subprocess } from "./subprocess/operator.ts";
import { websocketIn, websocketOut } from "./websocket/operators.ts";

export const deviceConnectors: readonly Operator[] = [
  mqttIn,
  mqttOut,
  sacnOut,
  artnetOut,
  midiIn,
  midiOut,
  websocketIn,
  websocketOut,
  monitor,
  subprocess,
];
