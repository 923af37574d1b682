// Generated workflows and machines for the placement planner, and its cost model written out plainly to judge it by.
import { randomInteger, seededRandom } from "../../src/core/random.ts";
import { checkWorkflow } from "../../src/workflow/check.ts";

const MOST_UTILIZATION = 0.85;
const HANDOVER_MS = 0.3;

/**
 * Sensors and `filters` nodes after them, on unequal machines and links. A `venue` has smaller objects, no `where` on
 * its filters and a looser goal, so that a large one can be met, and its results go to the first machine.
 */
export function randomCase(
  seed,
  { filters, machines, depth = filters, sensors = undefined, venue = false, joins = 0.25 },
) {
  const random = seededRandom(seed);
  const whole = (least, most) => randomInteger(random, least, most);
  const oneOf = (items) => items[whole(0, items.length - 1)];
  const hosts = Array.from({ length: machines }, (_, index) => ({
    name: `m${index}`,
    speed: index === 0 ? 1 : oneOf([0.3, 0.5, 1, 1, 2]),
    cores: oneOf([1, 1, 2, 3]),
    room: { share: 1, turnMs: Infinity, waitMs: 0 },
    mayRun: ({ where }) => where === undefined || where === `m${index}`,
  }));
  const uplinks = hosts.map(() =>
    oneOf([
      [0.3, 125e6],
      [0.3, 125e6],
      [1, 12.5e6],
      [4, 5e6],
    ]),
  );
  const links = uplinks.map(([a, fromRate]) =>
    uplinks.map(([b, toRate]) => ({ ms: Math.max(a, b), msPerByte: 1_000 / Math.min(fromRate, toRate) })),
  );
  const tasks = Array.from({ length: sensors ?? whole(1, 2) }, (_, index) => ({
    inputs: [],
    level: 0,
    where: `m${index === 0 ? 0 : whole(0, machines - 1)}`,
    options: [
      { precision: 1, ms: 0, bytes: oneOf([1e3, 2e4, venue ? 1e4 : 2e5]), hertz: oneOf([10, 20, 30]) },
    ],
  }));
  for (let count = 0; count < filters; count++) {
    const open = [...tasks.keys()].filter((index) => tasks[index].level < depth);
    const inputs = [...new Set([oneOf(open), ...(random() < joins ? [oneOf(open)] : [])])];
    let [precision, ms, bytes] = [1, 3 + 25 * random(), oneOf([100, 1e3, venue ? 1e4 : 5e4])];
    const options = Array.from({ length: whole(2, 3) }, () => {
      const option = { precision, ms, bytes };
      [precision, ms, bytes] = [
        precision * (0.75 + 0.24 * random()),
        ms * (0.2 + 0.5 * random()),
        bytes * oneOf([1, 0.5]),
      ];
      return option;
    });
    const where = random() < 0.1 && !venue ? `m${whole(0, machines - 1)}` : undefined;
    const level = 1 + Math.max(...inputs.map((input) => tasks[input].level));
    tasks.push({ inputs, options, where, level, mayUseWorker: random() < 0.25 });
  }
  const levels = Math.max(...tasks.map(({ level }) => level));
  const limitMs = levels * ((venue ? 10 : 3) + 15 * random());
  const ends = [...tasks.keys()].filter(
    (index) => venue && tasks.every(({ inputs }) => !inputs.includes(index)),
  );
  for (const end of ends)
    tasks.push({ inputs: [end], where: "m0", isSink: true, options: [{ precision: 1, ms: 0, bytes: 0 }] });
  const nodes = tasks.map(({ inputs, options, where }, index) => {
    const behaviors = options.map(({ precision, ms, bytes, hertz }, rank) => [
      `b${rank}`,
      { precision, delay: ms, size: bytes, frequency: hertz ?? { combine: "lead" } },
    ]);
    const from = inputs.length > 0 ? { from: inputs.map((input) => `n${input}`) } : {};
    const fusion = inputs.length > 1 ? { window: 100 } : {};
    return [`n${index}`, { ...from, ...fusion, where, behaviors: Object.fromEntries(behaviors) }];
  });
  const definition = { goal: { atMost: { delay: limitMs } }, nodes: Object.fromEntries(nodes) };
  const checked = checkWorkflow(definition, { findOperator: () => "elsewhere" });
  const workflow = {
    ...checked,
    nodes: checked.nodes.map((node, index) => ({ ...node, mayUseWorker: tasks[index].mayUseWorker })),
  };
  return { tasks, limitMs, workflow, site: { machines: hosts, links } };
}

/** What a choice of behaviors gives, and the order in which its tasks take their turns. */
export function flowOf({ tasks }, ranks) {
  const flow = [];
  for (const [index, { inputs, options }] of tasks.entries()) {
    const option = options[ranks[index]];
    const senders = inputs.map((input) => flow[input]);
    const inPrecision = senders.reduce((sum, { precision }) => sum + precision, 0) / senders.length || 1;
    const startMs = Math.max(0, ...senders.map((sender) => sender.startMs + sender.ms));
    const hertz = option.hertz ?? senders[0].hertz;
    flow.push({ ...option, index, inputs, startMs, hertz, precision: option.precision * inPrecision });
  }
  const ends = flow.filter(({ index }) => tasks.every(({ inputs }) => !inputs.includes(index)));
  const turns = flow.toSorted((a, b) => a.startMs - b.startMs);
  return { flow, ends, turns, precision: Math.min(...ends.map(({ precision }) => precision)) };
}

/** `places` gives each task's `{ machine, thread }`. */
export function costOf({ site, limitMs }, { flow, ends, turns }, places) {
  const machines = site.machines.map(({ cores }) => ({
    main: { freeMs: 0, share: 0, ms: 0 },
    cores: Array(Math.max(1, cores - 1)).fill(0),
    workerShare: 0,
    sending: { fromMs: 0, freeMs: 0, share: 0 },
  }));
  const doneMs = [];
  let utilization = 0;
  for (const { index, inputs, ms: ruledMs, hertz } of turns) {
    const { machine, thread } = places[index];
    const arrivals = inputs.map((input) => {
      const from = places[input].machine;
      if (from === machine) return doneMs[input];
      const [link, { sending }] = [site.links[from][machine], machines[from]];
      const ms = link.msPerByte * flow[input].bytes;
      sending.share += (ms * flow[input].hertz) / 1_000;
      utilization = Math.max(utilization, sending.share);
      if (doneMs[input] >= sending.freeMs)
        [sending.fromMs, sending.freeMs] = [doneMs[input], doneMs[input] + ms];
      else if (doneMs[input] + ms <= sending.fromMs) return doneMs[input] + ms + link.ms;
      else sending.freeMs += ms;
      return sending.freeMs + link.ms;
    });
    const [readyMs, ms, here] = [
      Math.max(0, ...arrivals),
      ruledMs / site.machines[machine].speed,
      machines[machine],
    ];
    const share = (ms * hertz) / 1_000;
    if (inputs.length === 0) doneMs[index] = 0;
    else if (thread === "main") {
      const { main } = here;
      const meetsNext = readyMs > main.freeMs && readyMs >= 1_000 / hertz;
      const waitMs = meetsNext ? Math.max(0, main.ms - (readyMs % (1_000 / hertz))) : 0;
      here.main = {
        freeMs: Math.max(readyMs + waitMs, main.freeMs) + ms,
        share: main.share + share,
        ms: main.ms + ms,
      };
      doneMs[index] = here.main.freeMs;
    } else {
      const core = here.cores.indexOf(Math.min(...here.cores));
      here.cores[core] = Math.max(readyMs, here.cores[core]) + ms;
      here.workerShare += share / here.cores.length;
      doneMs[index] = here.cores[core] + HANDOVER_MS;
    }
    utilization = Math.max(utilization, share, here.main.share, here.workerShare);
  }
  const delayMs = Math.max(...ends.map(({ index }) => doneMs[index]));
  return { delayMs, utilization, isMet: delayMs <= limitMs && utilization <= MOST_UTILIZATION };
}

function* combinations(lists, chosen = []) {
  if (chosen.length === lists.length) yield chosen;
  else for (const item of lists[chosen.length]) yield* combinations(lists, [...chosen, item]);
}

export function placesFor({ where, mayUseWorker }, { machines }) {
  return machines.flatMap(({ cores, mayRun }, machine) => {
    const threads = mayUseWorker && cores > 1 ? ["main", "worker"] : ["main"];
    return mayRun({ where }) ? threads.map((thread) => ({ machine, thread })) : [];
  });
}

/** The best precision within the goal, by trying every plan from the most precise down. Undefined if none meets it. */
export function bruteForce(example) {
  const { tasks, site } = example;
  const placements = [...combinations(tasks.map((task) => placesFor(task, site)))];
  return [...combinations(tasks.map(({ options }) => [...options.keys()]))]
    .map((ranks) => flowOf(example, ranks))
    .sort((a, b) => b.precision - a.precision)
    .find((flow) => placements.some((places) => costOf(example, flow, places).isMet))?.precision;
}

/** What the plain model makes of a plan. */
export function recheck(example, { nodes }) {
  const flow = flowOf(
    example,
    nodes.map(({ behavior }) => Number(behavior.slice(1))),
  );
  const places = nodes.map(({ machine, thread }) => ({ machine: Number(machine.slice(1)), thread }));
  return { precision: flow.precision, ...costOf(example, flow, places) };
}
