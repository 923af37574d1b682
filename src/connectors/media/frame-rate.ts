import { type Micros, SECOND } from "../../core/time.ts";

export const USUAL_FPS = 30;
const MOST_FPS = 1_000;
/** Television's rates are a whole number over this. */
const NTSC = 1.001;

/** The rate to declare for frames that begin at these times, which may jitter and have gaps. */
export function frameRateOf(times: readonly Micros[]): number {
  const all = times.slice(1).map((time, index) => time - (times[index] as number));
  // A live source starts with a burst of the frames that waited while it opened.
  const steps = all.slice(Math.floor(all.length / 2)).sort((a, b) => a - b);
  const median = steps[Math.floor(steps.length / 2)];
  if (!median) return USUAL_FPS;
  const usual = steps.filter((step) => Math.abs(step - median) < 0.75 * median);
  const fps = Math.min(MOST_FPS, (SECOND * usual.length) / usual.reduce((sum, step) => sum + step));
  const whole = Math.round(fps);
  if (Math.abs((fps * NTSC) / whole - 1) < 1e-4) return whole / NTSC;
  return Math.abs(fps / whole - 1) < 0.025 ? whole : fps;
}
