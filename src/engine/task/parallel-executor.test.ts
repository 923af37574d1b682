import { expect, test } from "vitest";
import { mixHash } from "../../core/hash.ts";
import { randomInteger, seededRandom } from "../../core/random.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import { Ports } from "../channel/ports.ts";
import { DelegatingExecutor } from "./delegating-executor.ts";
import { LocalExecutor } from "./local-executor.ts";
import { ParallelExecutor } from "./parallel-executor.ts";

/** Each result depends on all of its key's past. It sets, moves, clears and repeats timers, and throws. */
const TANGLED = {
  process(value, { state, time, emit, setTimer, drop, header }) {
    if (value % 11 === 0) return value;
    state.sum = mixHash(state.sum ?? 0, mixHash(value, header.id));
    const choice = state.sum % 16;
    if (choice < 8) setTimer(time + choice * 3);
    else if (choice === 8) setTimer(undefined);
    else if (choice === 9) return drop("unlucky");
    else if (choice === 10) throw new Error("Unlucky");
    if (state.sum % 3 === 0) emit(state.sum, "side");
    return state.sum % 5 === 0 ? undefined : state.sum;
  },
  onTimer({ state, time, emit, setTimer }) {
    state.sum = mixHash(state.sum, time);
    if (state.sum % 2 === 0) setTimer(time + 1 + (state.sum % 7));
    if (state.sum % 3 === 0) emit("timer", "side");
    return state.sum;
  },
  onResume: ({ state, emit }) => emit(state.sum, "side"),
  onEnd: ({ state, time }) => mixHash(state.sum, time),
};

const STATELESS = {
  stateless: true,
  process(value, { emit }) {
    if (value % 3 === 0) emit(value + 1, "side");
    return value % 4 === 0 ? undefined : value;
  },
};

/** Like a thread, it is given copies, and answers in order and in its own time. */
class Distant extends DelegatingExecutor {
  waiting = [];

  constructor(setup) {
    super();
    this.setup = setup;
    this.inner = new LocalExecutor(setup);
  }

  get full() {
    return this.waiting.length >= 6;
  }

  push(value, header) {
    const copy = structuredClone(value);
    this.waiting.push(() => this.inner.push(copy, header));
  }

  advance(time) {
    this.waiting.push(() => this.inner.advance(time));
  }

  answer() {
    this.waiting.shift()();
    this.setup.onSettled();
  }
}

/** Many times are equal. Live objects may be late, and a live clock may jump back. */
function randomInput(random, mode) {
  const keys = [undefined, ..."abcdefgh"].slice(randomInteger(random, 0, 8));
  const input = [];
  let [now, progress] = [0, -Infinity];
  for (let id = 1; id <= 120; id++) {
    now += randomInteger(random, 0, 2) ** 2;
    if (mode === "live" && random() < 0.02) {
      now -= 30;
      progress = now;
      input.push({ rewind: now });
    }
    if (random() < 0.3) progress = Math.max(progress, now - randomInteger(random, 0, 4));
    const time = mode === "live" ? now - randomInteger(random, 0, 6) : now;
    const key = keys[randomInteger(random, 0, keys.length - 1)];
    input.push({
      progress,
      value: randomInteger(random, 0, 999),
      header: { id, time, key, source: "s", quality: {} },
    });
  }
  return input;
}

/** Plays the input as a task's queue would. Half way, the state goes to a new executor, as at an edit. */
async function play(input, operator, mode, counts, random) {
  const seen = { results: [], drops: [], filtered: 0, keys: [], early: [] };
  const ports = new Ports(["out", "side"]);
  for (const port of ["out", "side"]) {
    ports.named(port).connect({
      push(value, { id, time, key }) {
        seen.results.push([port, value, id, time, key]);
        if (mode !== "live" && time < ports.main.progress) seen.early.push(id);
      },
      advance() {},
      rewind: (time) => seen.results.push(["rewind", time]),
      end: () => seen.results.push(["end", ports.main.progress]),
    });
  }
  const ignore = () => {};
  const log = { warn: ignore, drop: (reason) => seen.drops.push(reason) };
  const hooks = { onSettled: ignore, onMeasured: ignore, onTimerSet: ignore };
  const setup = {
    name: "n",
    operator,
    mode,
    ports,
    log,
    concurrency: 1,
    clock: new VirtualClock(),
    ...hooks,
  };
  const copies = [];
  const waitWhile = (isBusy) => {
    while (isBusy()) {
      const busy = copies.filter(({ waiting }) => waiting.length > 0);
      busy[randomInteger(random, 0, busy.length - 1)].answer();
    }
  };
  const addCopy = (own) => copies[copies.push(new Distant(own)) - 1];
  let executor = null;
  for (const [half, count] of counts.entries()) {
    const former = executor;
    executor = count === 1 ? new LocalExecutor(setup) : new ParallelExecutor(setup, count, addCopy);
    if (former) executor.restore({ keys: former.keys.records(), reached: former.reached });
    await executor.open({});
    for (const { rewind, progress, value, header } of half === 0 ? input.slice(0, 60) : input.slice(60)) {
      if (rewind !== undefined) executor.rewind(rewind);
      else {
        executor.advance(progress);
        waitWhile(() => executor.full || (executor.pending > 0 && random() < 0.5));
        executor.push(value, header);
        executor.advance(progress);
      }
    }
    if (half === 1) executor.end();
    waitWhile(() => executor.pending > 0);
    seen.filtered += executor.filtered;
    const records = executor.keys.records();
    seen.keys.push(records.map(({ state, timer, header }) => [header.key, header.id, state.sum, timer]));
  }
  seen.drops.sort();
  return seen;
}

test.each([
  ["recorded", "stateful", TANGLED],
  ["live", "stateful", TANGLED],
  ["recorded", "stateless", STATELESS],
])("on %s input, copies of a %s operator give what one gives", async (mode, _, operator) => {
  for (let seed = 1; seed <= 100; seed++) {
    const random = seededRandom(seed);
    const input = randomInput(random, mode);
    const counts = [randomInteger(random, 1, 5), randomInteger(random, 2, 5)];
    const one = await play(input, operator, mode, [1, 1], random);
    const several = await play(input, operator, mode, random() < 0.5 ? counts : counts.reverse(), random);
    expect(one.results.length).toBeGreaterThan(60);
    expect(JSON.stringify(several), `seed ${seed}`).toBe(JSON.stringify({ ...one, early: [] }));
  }
});
