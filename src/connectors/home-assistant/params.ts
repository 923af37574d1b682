import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { BROKER_PARAMS, checkBroker } from "../mqtt/params.ts";
import { topicMistake } from "../mqtt/topics.ts";
import { CONTROL_TYPES, ENTITY_TYPES, isControl, stateMistake } from "./states.ts";

/** In a name, this makes one entity for each key. */
export const KEY = "{key}";

const ENTITY_PARAMS = {
  device: { type: "string", required: true, summary: "The device that the entity is listed under." },
  entity: { type: "string", summary: "What tells it from the device's others. The node's name if absent." },
  name: { type: "string", summary: "The name that people see. `entity` if absent." },
  unit: { type: "string", summary: "The unit of a sensor or a number, such as `°C`." },
  deviceClass: { type: "string", summary: "Home Assistant's class, such as `temperature` or `occupancy`." },
  discovery: {
    type: "map",
    of: { type: "any" },
    summary: "More settings for the discovery message, by Home Assistant's names, such as `icon`.",
  },
  prefix: { type: "string", default: "homeassistant", summary: "Home Assistant's discovery prefix." },
} as const;

export const DISPLAY_PARAMS = {
  type: {
    type: "choice",
    choices: ENTITY_TYPES,
    default: "sensor",
    summary: "The kind of entity. For the last three it sets the state of a `home-assistant-in`.",
  },
  value: { type: "string", summary: "The path of the member to show. The whole value if absent." },
  ...ENTITY_PARAMS,
  ...BROKER_PARAMS,
} as const;

export const CONTROL_PARAMS = {
  type: { type: "choice", choices: CONTROL_TYPES, default: "switch", summary: "The kind of entity." },
  initial: { type: "any", summary: "The state to start with, where the broker has kept none." },
  min: { type: "number", default: 0, summary: "A number's least value." },
  max: { type: "number", default: 100, summary: "A number's greatest value." },
  step: { type: "number", min: 0.001, default: 1, summary: "The step of a number's slider." },
  options: { type: "list", of: { type: "string" }, summary: "A select's choices." },
  echo: {
    type: "boolean",
    default: true,
    summary: "Shows each command as the new state. Turn it off where a `home-assistant-out` sets the state.",
  },
  ...ENTITY_PARAMS,
  ...BROKER_PARAMS,
} as const;

export type DisplayParams = ParamsOf<typeof DISPLAY_PARAMS>;
export type ControlParams = ParamsOf<typeof CONTROL_PARAMS>;
export type EntityParams = DisplayParams | ControlParams;

type Rule = readonly [isBroken: unknown, param: string, message: string];

function broken(...rules: Rule[]): ParamMistake[] {
  return rules.flatMap(([isBroken, param, message]) => (isBroken ? [{ param, message }] : []));
}

function checkEntity(params: EntityParams): ParamMistake[] {
  const { type, device, entity, name, unit, prefix } = params;
  const badPrefix = topicMistake(prefix);
  return [
    ...checkBroker(params),
    ...broken(
      [device.trim() === "", "device", "The device needs a name."],
      [entity === "", "entity", "An entity cannot be empty."],
      [badPrefix, "prefix", badPrefix ?? ""],
      [unit !== undefined && type !== "sensor" && type !== "number", "unit", `A ${type} has no unit.`],
      [isControl(type) && name?.includes(KEY), "name", `${KEY} is for sensors. Each ${type} needs a node.`],
    ),
  ];
}

export function checkDisplay(params: DisplayParams): ParamMistake[] {
  const { type } = params;
  const looks = ["name", "unit", "deviceClass", "discovery"] as const;
  const misplaced = looks.map(
    (param): Rule => [
      isControl(type) && params[param] !== undefined,
      param,
      `Set "${param}" on the home-assistant-in that makes this ${type}.`,
    ],
  );
  const unnamed = `Set "entity" to that of the home-assistant-in that makes this ${type}.`;
  return [
    ...checkEntity(params),
    ...broken(...misplaced, [isControl(type) && params.entity === undefined, "type", unnamed]),
  ];
}

export function checkControl(params: ControlParams): ParamMistake[] {
  const { type, min, max, options, initial, echo } = params;
  const badInitial = initial !== undefined && stateMistake(initial, params);
  return [
    ...checkEntity(params),
    ...broken(
      [min >= max, "max", '"max" must be above "min".'],
      [type === "select" && !options?.length, "options", "A select needs options."],
      [type !== "select" && options, "options", "Options are for `type: select`."],
      [
        options?.some((option) => /^(none)?$/i.test(option)),
        "options",
        'Home Assistant reads "" and "none" as no choice. Use another word.',
      ],
      [badInitial, "initial", `This ${type} cannot start so: ${badInitial}.`],
      [initial !== undefined && !echo, "initial", 'With "echo" off, this node has no state to start with.'],
    ),
  ];
}
