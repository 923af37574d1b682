const WIDTH = 160;
const HEIGHT = 120;
const FRAMES = 30;

function frameAt(turn) {
  const x = WIDTH * (0.5 + 0.25 * Math.cos(2 * Math.PI * turn));
  const y = HEIGHT * (0.5 + 0.25 * Math.sin(2 * Math.PI * turn));
  const data = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, index) => {
    const distance = Math.hypot((index % WIDTH) + 0.5 - x, Math.floor(index / WIDTH) + 0.5 - y);
    return Math.max(20, 255 - 12 * distance);
  });
  return { width: WIDTH, height: HEIGHT, format: "gray8", data };
}

/** One second of video, in which a torch beam goes once round a circle. */
export default {
  role: "sensor",
  output: "video",
  *read() {
    for (let index = 0; index < FRAMES; index++) {
      yield { times: [(index * 1e6) / FRAMES], values: [frameAt(index / FRAMES)] };
    }
  },
};
