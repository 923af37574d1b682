/** The keys of a workflow file with their meanings, for the checker and the JSON Schema alike. */

export const FORMAT_VERSION = 1;

export const WORKFLOW_KEYS = {
  version: "The version of the file format.",
  name: "The workflow's name. The file's name if absent.",
  goal: "What the plan should achieve.",
  nodes: "The nodes, by name.",
} as const;

export const SUB_WORKFLOW_KEYS = {
  params: `As a sub-workflow: its parameters, by name, which its nodes read as \${params.NAME}.`,
  inputs: "As a sub-workflow: the names of its inputs, which its nodes read from.",
  output: "As a sub-workflow: the node, or node.port, whose objects it emits.",
  ports: "As a sub-workflow: its named outputs, each a node or node.port.",
} as const;

export const PARAM_TYPES = [
  "number",
  "string",
  "boolean",
  "duration",
  "path",
  "choice",
  "list",
  "map",
  "any",
] as const;

export const PARAM_KEYS = {
  type: "The parameter's type. Any value is taken if absent.",
  summary: "What it is for.",
  default: "Its value where none is given.",
  required: "Whether a value must be given.",
  min: "The least number.",
  max: "The greatest number.",
  integer: "Whether the number must be whole.",
  choices: "The words to choose from.",
  of: "The type of a list's items or of a map's values.",
} as const;

export const NODE_KEYS = {
  use: "A built-in operator, a module, a sub-workflow or an installed package. Without it the node passes its input on.",
  with: "The operator's parameters.",
  from: "The inputs: a node, a list of nodes, or a map from input name to node. Write node.port for a named output.",
  window: "Fuses the inputs: objects less than this far apart may be combined.",
  match:
    "Which combinations a fusion emits. With combine, any input causes a result from each one's newest value.",
  initial: "With match: combine, the value of an input until it sends one, by input name.",
  lead: "The input whose objects give results their time and key. The first if absent.",
  wait: "On live input, the longest that a result waits for a slow input.",
  key: "A path into the value, which sets the key of the objects that this node emits.",
  queue: "Bounds the objects that wait for this node.",
  thread: "Where the operator runs.",
  deadline:
    "How long one call of the operator may take before its object is dropped and the node is set aside.",
  concurrency: "How many calls of an async operator may be under way at once. Results keep their order.",
  parallel:
    "Shares the node's keys among this many copies, on threads or peers, with the very output of one.",
  delivery: "For an actuator in a mesh: whether what was under way at a crash is done again, or lost.",
  standby: "For a sensor in a mesh: `false` keeps other peers from listening until they take it over.",
  behaviors: "Ways to run this node, by name, among which the plan chooses.",
  pin: "The behavior to use, whatever the goal.",
  where: "In a mesh, the tag of the peers that may run this node.",
  needs: "In a mesh, the least that a peer must have to run this node.",
  routing: "In a mesh, how senders choose among the peers that can run this node.",
} as const;

export const INPUT_KEYS = {
  node: "The node to read from, or node.port.",
  match: "This input's own rule, by which it is matched against the lead alone.",
  window: "This input's own window, within which it is matched against the lead alone.",
  optional: "Gives null where this input has no match.",
  feedback: "Carries earlier results, and so may close a cycle.",
  degrees: "Paths to angles in degrees, which interpolate blends the short way round.",
  radians: "Paths to angles in radians, which interpolate blends the short way round.",
  quaternions: "Paths to quaternions, which interpolate blends as rotations.",
} as const;

export const QUEUE_KEYS = {
  size: "The most objects that may wait.",
  bytes: "The most bytes that may wait.",
  maxAge: "Drops objects that have waited longer than this.",
  overflow: "What to do when the queue is full.",
} as const;

export const NEEDS_KEYS = {
  memory: "Bytes of memory.",
  cores: "Processor cores.",
  bandwidth: "Bytes a second.",
} as const;

export const BEHAVIOR_KEYS = {
  with: "Parameters laid over the node's.",
  precision: "The precision of results, from 0 to 1. A bare number is a gain.",
  size: "The size of results, in bytes.",
  frequency: "The rate of results, in hertz.",
  resource: "What each object costs, by convention in milliseconds of processor time.",
  delay: "The delay that this node adds, in milliseconds.",
} as const;

export const FLOW_RULE_KEYS = {
  gain: "Multiplies the inputs' value.",
  fixed: "Is added.",
  curve: "Points [x, y] of a rising line over the inputs' value, in place of the weights.",
  combine: "How several inputs' values become one.",
} as const;

export const COST_RULE_KEYS = {
  perInput: "For each byte that comes in.",
  perOutput: "For each byte that goes out.",
  fixed: "For each object.",
  curve: "Points [x, y] of a rising line over the bytes that come in, in place of the weights.",
} as const;

export const GOAL_KEYS = {
  maximize: "The outcome to make as large as possible.",
  minimize: "The outcome to make as small as possible.",
  atMost: "Upper limits on outcomes, inclusive.",
  atLeast: "Lower limits on outcomes, inclusive.",
  at: "The nodes that the outcome is taken over, if not those that nothing reads from.",
} as const;

/** The parameters of built-ins that name another node. */
export const TARGET_PARAMS: Readonly<Record<string, readonly string[]>> = {
  control: ["set", "pin"],
  "panel-out": ["to"],
};

/** Such keys belong to editors and other tools. */
export function isAnnotation(key: string): boolean {
  return key === "ui" || key.startsWith("x-");
}
