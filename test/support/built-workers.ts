import { basename, join } from "node:path";

/** Stands in for node:worker_threads where the engine runs from its source, since a thread needs a built file. */
export function withBuiltWorkers(threads) {
  const built = (file) => join(import.meta.dirname, "../../dist", basename(String(file)));
  return {
    ...threads,
    Worker: class extends threads.Worker {
      constructor(file, options) {
        super(built(file), options);
      }
    },
  };
}
