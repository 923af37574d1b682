import { buildWorkflow, defineOperator, testWorkflow } from "tuttiflow";

/** A recorded sensor that plays `[timeMs, value]` rows, `batchSize` at a time. */
export function recorded(rows, batchSize = 3) {
  return defineOperator({
    role: "sensor",
    *read() {
      for (let start = 0; start < rows.length; start += batchSize) {
        const batch = rows.slice(start, start + batchSize);
        yield { times: batch.map(([time]) => time * 1000), values: batch.map(([, value]) => value) };
      }
    },
  });
}

export async function startTest(nodes, options) {
  return testWorkflow(await buildWorkflow({ nodes }), options);
}

export async function runToEnd(nodes) {
  const run = await startTest(nodes);
  await run.finished;
  return run;
}

export function valuesOf(run, output) {
  return run.outputs(output).map(({ value }) => value);
}

/** As `[timeMs, value]`. */
export function rowsOf(run, output) {
  return run.outputs(output).map(({ time, value }) => [time / 1000, value]);
}

export function warningsOf(run) {
  return run.events
    .filter(({ type }) => type === "warning")
    .map(({ node, message }) => `${node}: ${message}`);
}

/** An async operator that takes `ms` of the run's own clock. */
export function takes(ms) {
  return (value, { clock }) =>
    new Promise((resolve) => clock.at(clock.now() + ms * 1000, () => resolve(value)));
}
