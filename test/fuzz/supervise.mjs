import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";

/** The process's processor time, so that a busy machine makes no false alarm. Jobs that run side by side share it. */
const HANG_SECONDS = 3;
const HEAP_MIB = 512;
const WATCH_MS = 100;

/** Bundles the targets from source. Gives their names, `fuzz`, and `close`. */
export async function openFuzzer() {
  const folder = mkdtempSync(join(tmpdir(), "tutti-fuzz-"));
  const packages = join(import.meta.dirname, "../../node_modules");
  symlinkSync(packages, join(folder, "node_modules"));
  const { metafile } = await build({
    entryPoints: ["thread.ts", "targets/index.ts"].map((file) => join(import.meta.dirname, file)),
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    // Bundled, they load much faster. This build of yaml is the one that the product has.
    alias: { yaml: join(packages, "yaml/browser/index.js"), zod: join(packages, "zod/index.js") },
    metafile: true,
  });
  return {
    names: Object.values(metafile.outputs).flatMap(({ exports }) => exports),
    fuzz: (job) =>
      supervise(join(folder, "thread.mjs"), {
        ...job,
        folder,
        samples: join(import.meta.dirname, "samples"),
      }),
    close: () => rmSync(folder, { recursive: true }),
  };
}

/** Runs seeds from `from` on, until `inputs` or `seconds` are reached, or one hangs or ends the thread. */
export async function supervise(
  script,
  { from = 1, seconds = Infinity, jobs = 1, hangSeconds = HANG_SECONDS * jobs, ...job },
) {
  /** The seed under way, the inputs tried, and those accepted. */
  const progress = new Float64Array(new SharedArrayBuffer(24));
  const workerData = { ...job, from, seconds, progress };
  const worker = new Worker(script, {
    workerData,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB, maxYoungGenerationSizeMb: 96, stackSizeMb: 1 },
  });
  const failures = [];
  let shown;
  let last = { tried: -1 };
  const fail = (problem) => failures.push({ seed: progress[0], problem });
  const watch = setInterval(() => {
    const { user, system } = process.cpuUsage();
    const now = { tried: progress[1], seconds: (user + system) / 1e6 };
    if (progress[0] === 0 || now.tried !== last.tried) last = now;
    else if (now.seconds - last.seconds > hangSeconds) {
      clearInterval(watch);
      fail(`A hang: it took over ${hangSeconds} s.`);
      void worker.terminate();
    }
  }, WATCH_MS);
  worker.on("message", ({ input, ...failure }) => {
    if (input) shown = input;
    else failures.push(failure);
  });
  const [status] = await once(worker, "exit").catch((error) => [void fail(error.stack)]);
  clearInterval(watch);
  if (status && failures.length === 0) fail(`The thread ended with status ${status}.`);
  return { next: progress[0] + 1, tried: progress[1], accepted: progress[2], failures, shown };
}
