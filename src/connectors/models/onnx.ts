import { defineOperator } from "../../core/operator.ts";
import { LARGEST_SIDE } from "../../operators/media/values.ts";
import { THREADS_PARAM } from "./params.ts";

const NUMBERS = { type: "list", of: { type: "number" }, adjustable: true } as const;

export const onnx = defineOperator({
  name: "onnx",
  summary: "Runs a neural model on each frame or list of numbers. Run `tutti setup` first.",
  description:
    "Emits `{ outputs: { NAME: { shape, data } } }`. A frame is scaled and laid out as the model's input asks, " +
    "and `view` then gives the box of the frame that it saw, in `columns` × `rows`. A model with several inputs takes a record " +
    "with a member for each. The model blocks its thread, so give the node `thread: worker`.",
  example: { model: "faces.onnx", range: [-1, 1] },
  params: {
    model: { type: "path", required: true, summary: "The .onnx file." },
    range: {
      ...NUMBERS,
      summary: "What black and white become. If absent: `[0, 1]`, or `[0, 255]` for bytes.",
    },
    mean: {
      ...NUMBERS,
      default: 0,
      summary: "Subtracted after `range`: one number, or one for each channel.",
    },
    deviation: { ...NUMBERS, default: 1, summary: "What to divide by after `mean`, in the same form." },
    order: {
      type: "choice",
      choices: ["rgb", "bgr"],
      default: "rgb",
      summary: "The model's order of channels.",
    },
    fit: {
      type: "choice",
      choices: ["pad", "stretch"],
      default: "pad",
      summary: "Keep a frame's proportions with black borders, or fill the model's input.",
    },
    size: {
      type: "list",
      of: { type: "number", integer: true, min: 1, max: LARGEST_SIDE },
      adjustable: true,
      summary: "The `[width, height]` for a model that takes any. The frame's own if absent.",
    },
    threads: THREADS_PARAM,
  },
  check: (params) => [
    ...(["range", "size"] as const)
      .filter((param) => params[param] !== undefined && params[param].length !== 2)
      .map((param) => ({ param, message: `"${param}" needs two numbers.` })),
    ...(["mean", "deviation"] as const)
      .filter((param) => params[param].length !== 1 && params[param].length !== 3)
      .map((param) => ({ param, message: `"${param}" needs one number or three.` })),
    ...(params.deviation.includes(0) ? [{ param: "deviation", message: '"deviation" cannot be 0.' }] : []),
  ],
  access: ({ model }) => [`read:${model}`],
  output: "record",
  stateless: true,
  open: async ({ params }) => (await import("./model.ts")).openModel(params.model, params.threads),
  process: (value, { params, resource: model }) => model.run(value, params),
  close: (model) => model.close(),
});
