import { defineOperator } from "../../../core/operator.ts";
import { isRecord } from "../../../core/value-path.ts";
import { FRAME_BYTES, measured } from "../measured.ts";
import { checkedFrame, isFrame, newFrame } from "../values.ts";
import { frameAgreement, inFormat } from "../vision/scaling.ts";

export const overlay = defineOperator({
  name: "overlay",
  summary: "Draws what detectors found on the frame that they found it in.",
  description:
    "Give the node a `window` and several inputs, one of them video. Each `{ x, y }` in the others is drawn, with " +
    "its `box`, `area`, `trail` and `joints`, and is labelled by its `label`, `name`, `id` or `shape`, or else by its input's " +
    "name. Labels are in Latin capitals.",
  example: { labels: true },
  params: {
    labels: {
      type: "boolean",
      default: true,
      adjustable: true,
      summary: "Whether to write beside the marks.",
    },
    backdrop: {
      type: "number",
      min: 0,
      max: 1,
      default: 1,
      adjustable: true,
      summary: "How bright the frame is under the marks. At 0 nobody can be recognised.",
    },
  },
  input: "record",
  output: "video",
  stateless: true,
  behaviors: {
    labelled: measured({ labels: true }, 1, 0.47, FRAME_BYTES),
    bare: measured({ labels: false }, 0.88, 0.3, FRAME_BYTES),
  },
  compare: frameAgreement,
  open: () => import("./marks.ts"),
  process(value, { params, resource: { drawMarks } }): unknown {
    const inputs = isRecord(value) ? Object.entries(value) : [];
    const video = inputs.find(([, member]) => isFrame(member));
    if (!video) throw new Error("no input is video: give this node a window, and a camera among its inputs");
    const frame = checkedFrame(video[1]);
    let picture = inFormat(frame, "rgb24");
    // Other nodes read the same frame.
    if (picture === frame) {
      picture = newFrame(frame.width, frame.height, "rgb24");
      picture.data.set(frame.data);
    }
    const { data } = picture;
    if (params.backdrop < 1) for (let at = 0; at < data.length; at++) (data[at] as number) *= params.backdrop;
    drawMarks(
      picture,
      inputs.filter((input) => input !== video),
      params.labels,
    );
    return picture;
  },
});
