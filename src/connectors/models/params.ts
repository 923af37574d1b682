export const THREADS_PARAM = {
  type: "number",
  integer: true,
  min: 1,
  max: 256,
  default: 1,
  summary: "How many the model may use.",
} as const;

export const ACCELERATOR_PARAM = {
  type: "choice",
  choices: ["auto", "cpu", "cuda", "coreml", "dml", "webgpu"],
  default: "auto",
  summary: "Where the model runs. `auto` tries CUDA, Core ML and DirectML, and then takes the processor.",
} as const;
