import { defineOperator } from "../../core/operator.ts";
import { brokerAccess } from "../mqtt/params.ts";
import { CONTROL_PARAMS, checkControl, checkDisplay, DISPLAY_PARAMS } from "./params.ts";

export const homeAssistantIn = defineOperator({
  name: "home-assistant-in",
  role: "sensor",
  summary: "Shows a switch, a number or a select in Home Assistant, and emits what it is set to.",
  description:
    "It emits a boolean, a number or an option's text. At the start it emits the state that the broker has kept, or else `initial`.",
  example: { device: "Gallery", type: "switch", initial: false },
  params: CONTROL_PARAMS,
  check: checkControl,
  access: brokerAccess,
  listen: async (context) => (await import("./control.ts")).listenToControl(context),
});

export const homeAssistantOut = defineOperator({
  name: "home-assistant-out",
  role: "actuator",
  physical: true,
  summary: "Shows each value in Home Assistant, as a sensor or as the state of a control.",
  description:
    "Home Assistant finds it by MQTT discovery. With `{key}` in `name`, each key is an entity of its own.",
  example: { device: "Gallery", unit: "°C", deviceClass: "temperature" },
  params: DISPLAY_PARAMS,
  check: checkDisplay,
  access: brokerAccess,
  open: async (context) => (await import("./display.ts")).openDisplay(context),
  process: (value, { resource, key }) => resource.show(value, key),
  close: (display) => display.close(),
});
