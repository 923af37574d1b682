// A target has `make(random)`, which gives an input, and `feed(input)`, which may throw only what `refuses`
// accepts: a `MistakeError` or a `FaultError`, unless it says otherwise.
// One with `talliesItself` counts its inputs itself, by calling `tally(isAccepted)`, the second argument of `feed`.
export { brokerText, midi, oscPacket, oscPattern, payload, subprocessFraming } from "./devices.ts";
export { editorMessages, editorSecrets } from "./editor.ts";
export { ffmpegOutput } from "./ffmpeg.ts";
export {
  machines,
  meshKey,
  peerMemory,
  peerSettings,
  profile,
  recording,
  state,
  stateJournal,
} from "./files.ts";
export { artnetPacket, fixtureFile, look, panelFile, panelMessages, sacnPacket } from "./lights.ts";
export { httpRequest, outgoingText, scheduleTime, udpPacket, wireBytes } from "./links.ts";
export { csvWidening, logJsonLines, logNumbers, logTable, pingMatrix } from "./logs.ts";
export { meshEvents, meshMembers, meshQuestions } from "./member.ts";
export { meshMessages, meshWire } from "./mesh.ts";
export { detectorOutput, poseModel } from "./models.ts";
export { bag, compressedImage, rosbridge } from "./robots.ts";
export { addresses, settings } from "./settings.ts";
export { psnPackets, tuioPackets } from "./trackers.ts";
export { expression, orders, subWorkflows, workflowDefinition, workflowText } from "./workflows.ts";
