import type { Cancel, Clock } from "../../../core/clock.ts";
import type { Batch, LiveSensorContext, SensorContext } from "../../../core/context.ts";
import type { Timing } from "../../../core/operator.ts";
import type { ParamsOf } from "../../../core/params.ts";
import { MAIN_PORT } from "../../../core/stream.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import { CAST, choreograph, type Pose } from "./scene.ts";

const TRUTH_PORT = "truth";
/** A machine that wakes from a night's sleep should not count its way through it. */
const MOST_COUNTED_LOSSES = 10_000;

export const STAGE_PARAMS = {
  seed: { type: "number", integer: true, default: 1, summary: "Picks the dance and the noise." },
  performers: {
    type: "number",
    integer: true,
    min: 1,
    max: CAST.length,
    default: CAST.length,
    summary: "How many are on the stage.",
  },
  fps: { type: "number", min: 1, max: 1_000, default: 30, adjustable: true, summary: "Objects a second." },
  noise: { type: "number", min: 0, max: 5, default: 1, summary: "Multiplies the sensor's usual noise." },
  live: {
    type: "boolean",
    default: true,
    summary: "Whether it runs by the clock. If not, it is recorded input that starts at time 0.",
  },
  duration: { type: "duration", summary: "When to end. If absent: never when live, and else after 10 s." },
} as const;

type StageParams = ParamsOf<typeof STAGE_PARAMS> & { readonly frameStep?: number };

/** Gives what the sensor makes of the stage at `time`. `previous` is the time of the tick before. */
export type Sense = (poses: readonly Pose[], time: Micros, previous: Micros) => unknown;

interface StageSensor<P> {
  readonly role: "sensor";
  ports(): { readonly truth: "record" };
  timing(params: P): Timing;
  read(context: SensorContext<P>): AsyncIterable<Batch>;
  listen(context: LiveSensorContext<P>): Promise<void>;
}

function truthOf(poses: readonly Pose[]): unknown {
  return { performers: poses.map(({ role: { name, shape }, x, y }) => ({ name, shape, x, y })) };
}

/** Ticks are counted from the clock's zero, so sensors of one rate tick together. This is the last by `time`. */
function tickBy(time: Micros, { fps, frameStep = 1 }: StageParams, offset: number): Micros {
  const period = (SECOND * frameStep) / fps;
  // Far from zero, a time that was rounded down may fall just short of its own tick.
  return Math.floor((Math.floor((time + 2) / period) + offset) * period);
}

/**
 * By clock, what gives each running camera its tick if that is due. Timers for one instant ring in any order, and
 * a frame's delay would then turn on whether the sound was worked on before it or after. So cameras go first.
 */
const cameras = new WeakMap<Clock, Set<() => void>>();

/** What the stage's sensors share: their timing, and the truth on a port of its own. */
export function stageSensor<P extends StageParams>(
  prepare: (context: SensorContext<P>) => Promise<Sense>,
): StageSensor<P> {
  return {
    role: "sensor",
    ports: () => ({ [TRUTH_PORT]: "record" }),
    timing: ({ live }) => (live ? "arrival" : "recorded"),

    async *read(context) {
      const sense = await prepare(context);
      const { seed, performers, duration = 10 * SECOND } = context.params;
      const posesAt = choreograph(seed, performers);
      for (let time = 0; time < duration; time = tickBy(time, context.params, 1)) {
        const poses = posesAt(time);
        const values = [truthOf(poses), sense(poses, time, tickBy(time, context.params, -1))];
        yield { times: [time, time], values, ports: [TRUTH_PORT, MAIN_PORT], share: time / duration };
      }
    },

    async listen(context) {
      const sense = await prepare(context);
      const { clock } = context;
      const posesAt = choreograph(context.params.seed, context.params.performers);
      // The first rendering is far slower than the rest, and is better done before the clock matters.
      sense(posesAt(0), 0, tickBy(0, context.params, -1));
      const endsAt = clock.now() + (context.params.duration ?? Infinity);
      const isCamera = context.params.frameStep !== undefined;
      const onThisClock = cameras.get(clock) ?? new Set();
      cameras.set(clock, onThisClock);
      let cancel: Cancel | undefined;
      let dueAt: Micros = 0;
      const awaitTick = (now: Micros): void => {
        dueAt = tickBy(now, context.params, 1);
        cancel = clock.at(Math.min(endsAt, dueAt), () => {
          if (!isCamera) for (const camera of onThisClock) camera();
          tick();
        });
      };
      const tick = (): void => {
        const now = clock.now();
        if (now >= endsAt) {
          context.end();
          return;
        }
        const time = tickBy(now, context.params, 0);
        // As with a real camera, the ticks that a busy process slept through are gone.
        for (
          let lost = 0;
          lost < MOST_COUNTED_LOSSES && tickBy(dueAt, context.params, lost + 1) <= time;
          lost++
        ) {
          context.drop("behind");
        }
        awaitTick(now);
        const poses = posesAt(time);
        const value = sense(poses, time, tickBy(now, context.params, -1));
        // Stamped on arrival, so that no fusion has to allow for lateness.
        context.emit(truthOf(poses), undefined, TRUTH_PORT);
        context.emit(value);
      };
      const tickIfDue = (): void => {
        if (clock.now() < dueAt) return;
        cancel?.();
        tick();
      };
      if (isCamera) onThisClock.add(tickIfDue);
      context.onClose(() => {
        cancel?.();
        onThisClock.delete(tickIfDue);
      });
      awaitTick(clock.now());
    },
  };
}
