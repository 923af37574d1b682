// Starts dora-rs and zenoh as a `{ source, sink }` that takes the requests of ../mesh/traffic.mjs.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { colorRange } from "../media/color-range.mjs";
import { stageTicks } from "../media/operators.mjs";
import { startChild } from "../mesh/children.mjs";
import { mustLast, need, works } from "../programs.mjs";
import { pythonWith } from "../python.mjs";

export const [DORA, ZENOH] = ["dora-rs 1.1.0", "zenoh 1.10.2"];
export const SIZE = { width: 1920, height: 1080 };
/** The singer's color, as `color-blobs` takes it. */
export const BLOBS = { color: "#f02832", tolerance: 0.3, minArea: 0.0005 };

const isRoot = process.getuid() === 0;
/** Both look for others by multicast unless told not to. Here there is only loopback, and all ends with the suite. */
const ISOLATED =
  `${isRoot ? "" : "--map-root-user "}--net --pid --fork --kill-child --mount-proc sh -ec`.split(" ");
/** Their shared memory is locked, which only root may do without a limit. */
const PREPARE = `ip link set lo up; mount -t tmpfs tmpfs /dev/shm${isRoot ? "" : "; ulimit -l 262144"}`;

process.env.PATH += ":/usr/sbin";
need("iproute2 util-linux, and root or `ulimit -l 262144`", works("unshare", ...ISOLATED, PREPARE));
const python = pythonWith(
  "dora-rs==1.1.0",
  "dora-rs-cli==1.1.0",
  "eclipse-zenoh==1.10.2",
  "opencv-python-headless==5.1.0.95",
);

const { value: tick } = await stageTicks("stage-camera", SIZE).next();
writeFileSync("picture", tick.value.data);
const blobs = { ...colorRange(BLOBS), least: BLOBS.minArea * SIZE.width * SIZE.height };
writeFileSync("picture.json", JSON.stringify({ ...SIZE, blobs }));

function startIsolated(script) {
  // dora-rs sends telemetry only where a variable names a collector, so none is passed on.
  const env = {
    PATH: `${dirname(python)}:${process.env.PATH}`,
    HOME: process.cwd(),
    HERE: import.meta.dirname,
    DORA_ZENOH_MULTICAST: "off",
    PYTHONDONTWRITEBYTECODE: "1",
    OPENBLAS_NUM_THREADS: "1",
  };
  const options = { env, stdio: ["ignore", "pipe", "inherit"] };
  const { stdout } = mustLast(startChild("unshare", [...ISOLATED, `${PREPARE}; ${script}`], options));
  createInterface({ input: stdout }).on("line", (line) => {
    // On that path a frame takes hundreds of times as long, which would flatter Tutti.
    if (line.includes("daemon path")) throw new Error(`dora-rs is not at its best: ${line}`);
    if (!/DEBUG|diagnostic/.test(line)) console.error(line);
  });
}

async function accept(path) {
  const [socket] = await once(createServer().listen(path), "connection");
  const results = [];
  createInterface({ input: socket }).on("line", (line) => results.push(JSON.parse(line)));
  return { child: { stdin: socket }, results };
}

async function startPair(name, script) {
  const ends = Promise.all([accept(`${name}.source`), accept(`${name}.sink`)]);
  startIsolated(script);
  const [source, sink] = await ends;
  return { source, sink, name };
}

export async function startDora() {
  const node = (id) => ({ id, path: join(import.meta.dirname, "dora_node.py"), args: `${id} dora.${id}` });
  const nodes = [
    // Its default pool holds one such frame, and sends the others the slow way.
    { ...node("source"), outputs: ["out"], shared_memory_pool_size: "64MB" },
    // `queue_policy: backpressure` would lose nothing, but sends everything through its daemon.
    { ...node("sink"), inputs: { in: { source: "source/out", queue_size: 1_000 } } },
  ];
  writeFileSync("dora.yml", JSON.stringify({ nodes }));
  return { ...(await startPair("dora", "dora run dora.yml --log-level warn")), isLossy: true };
}

/** `way` is `tcp` or `shm`. Each of `processes` is `source`, `sink` or `source+sink`. */
export function startZenoh(way, processes = ["sink", "source"]) {
  const name = `zenoh-${way}-${processes.length}`;
  const commands = processes.map((roles) => `python "$HERE/zenoh_node.py" ${roles} ${way} ${name}`);
  return startPair(name, commands.join(" & "));
}
