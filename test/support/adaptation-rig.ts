import { seededRandom } from "../../src/core/random.ts";
import { VirtualClock } from "../../src/core/virtual-clock.ts";
import { buildWorkflow } from "../../src/platform/load-workflow.ts";
import { startRun } from "../../src/platform/run.ts";

/** Virtual time in which an operator can keep the thread busy. */
class BusyClock extends VirtualClock {
  busyUntil = 0;

  now() {
    return Math.max(super.now(), this.busyUntil);
  }

  at(time, callback) {
    return super.at(Math.max(time, this.now()), callback);
  }

  work(ms) {
    this.busyUntil = this.now() + Math.round(ms * 1000);
  }
}

/**
 * A source, a chain of `nodes` whose behaviors take `ms` of virtual time, and an end. The source loses nothing: what
 * it slept through comes in a burst. A result's delay counts from when its object was due.
 */
export async function rig({
  nodes,
  delay = undefined,
  goal = undefined,
  hertz = 30,
  noise = 0,
  seed = 1,
  adapt = true,
}) {
  const clock = new BusyClock();
  const random = seededRandom(seed);
  const world = { slowdown: 1, hertz, stalls: [] };
  const counts = { results: 0, late: 0 };
  const events = [];
  const gaussian = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const source = {
    role: "sensor",
    listen(context) {
      let due = 0;
      const tick = () => {
        for (const now = clock.now(); due <= now; due += 1e6 / world.hertz) {
          context.emit(due);
        }
        cancel = clock.at(due, tick);
      };
      let cancel = clock.at(0, tick);
      context.onClose(() => cancel());
    },
  };
  const end = {
    role: "actuator",
    process(due) {
      counts.results++;
      if (clock.now() - due > delay * 1000) counts.late++;
    },
  };
  const written = { source: { use: source } };
  for (const [name, { ms, rules, from, queue }] of Object.entries(nodes)) {
    const process = (value, { params }) => {
      clock.work(
        ms[params.level] * world.slowdown * Math.exp(noise * gaussian()) + (world.stalls.shift() ?? 0),
      );
      return value;
    };
    const behaviors = Object.keys(ms).map((level) => [level, { with: { level }, ...rules?.(level) }]);
    written[name] = {
      use: { process },
      from: from ?? Object.keys(written).at(-1),
      behaviors: Object.fromEntries(behaviors),
      queue,
    };
  }
  const unread = Object.keys(written).filter(
    (name) => !Object.values(written).some(({ from }) => from === name),
  );
  const workflow = await buildWorkflow({
    goal: goal ?? (delay && { atMost: { delay } }),
    nodes: { ...written, end: { use: end, from: unread } },
  });
  const run = await startRun(workflow, { clock, adapt, onEvent: (event) => events.push(event) });
  const plans = () => events.filter(({ type }) => type === "plan");
  return {
    world,
    controller: run.run,
    plan: () => plans().at(-1).behaviors,
    reasons: () => plans().map(({ reason }) => reason),
    dropped: () => Object.assign({}, ...Object.values(run.stats().nodes).map(({ dropped }) => dropped)),
    /** Lets `seconds` go by, and counts what happened in them. */
    pass(seconds) {
      const before = { ...counts, changes: plans().length };
      clock.advanceTo(clock.now() + seconds * 1e6);
      return {
        results: counts.results - before.results,
        late: counts.late - before.late,
        changes: plans().length - before.changes,
      };
    },
    /** Ends the run. */
    async lost() {
      run.stop();
      clock.advanceTo(clock.now() + 60e6);
      await run.finished;
      return run.stats().nodes.source.received - counts.results;
    },
  };
}
