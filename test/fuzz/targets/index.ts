// A target has `make(random)`, which gives an input, and `feed(input)`, which may throw only what `refuses`
// accepts: a `MistakeError` or a `FaultError`, unless it says otherwise.
export { midi, oscPacket, oscPattern, payload, subprocessFraming } from "./devices.ts";
export { meshKey, profile, recording, state } from "./files.ts";
export { logJsonLines, logTable, pingMatrix } from "./logs.ts";
export { meshMessages, meshWire } from "./mesh.ts";
export { expression, workflowDefinition, workflowText } from "./workflows.ts";
