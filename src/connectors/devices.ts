import type { Operator } from "../core/operator.ts";
import { homeAssistantIn, homeAssistantOut } from "./home-assistant/operators.ts";
import { midiIn, midiOut } from "./midi/operators.ts";
import { mqttIn, mqttOut } from "./mqtt/operators.ts";
import { subprocess } from "./subprocess/operator.ts";
import { websocketIn, websocketOut } from "./websocket/operators.ts";

export const deviceConnectors: readonly Operator[] = [
  mqttIn,
  mqttOut,
  homeAssistantIn,
  homeAssistantOut,
  midiIn,
  midiOut,
  websocketIn,
  websocketOut,
  subprocess,
];
