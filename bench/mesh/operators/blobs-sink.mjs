import { receive } from "../traffic.mjs";

/** Gives places in pixels, as OpenCV does. */
export default {
  role: "actuator",
  process({ source, detector }) {
    const found = detector.blobs.map(({ x, y }) => [x * source.width - 0.5, y * source.height - 0.5]);
    receive({ ...source, found });
  },
};
