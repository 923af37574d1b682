/** How cameras, real and synthetic, trade precision for the work that they cause downstream. */
export const FRAME_SCALING_PARAMS = {
  scale: {
    type: "number",
    min: 0.01,
    max: 1,
    default: 1,
    adjustable: true,
    summary: "Shrinks both sides of each frame by this factor.",
  },
  frameStep: {
    type: "number",
    integer: true,
    min: 1,
    default: 1,
    adjustable: true,
    summary: "Sends one frame in this many.",
  },
} as const;

export const FRAME_SCALING_BEHAVIORS = {
  full: { with: { scale: 1, frameStep: 1 }, precision: 1 },
  half: { with: { scale: 0.5, frameStep: 1 }, precision: 0.98 },
  quarter: { with: { scale: 0.25, frameStep: 1 }, precision: 0.94 },
  sparse: { with: { scale: 0.25, frameStep: 2 }, precision: 0.89 },
} as const;
