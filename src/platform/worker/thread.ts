// The program of a worker thread: one node's operator, answering the main thread's requests in order.
import { messageOf } from "../../core/errors.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import { Ports } from "../../engine/channel/ports.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import { realClock } from "../real-clock.ts";
import { type ErrorRecord, type Output, type Reply, type Request, toRecord } from "./protocol.ts";
import { countFrames, shareFrame } from "./shared-frames.ts";
import { enterThread } from "./thread-setup.ts";

const { data, operator, parent, tell, log } = await enterThread<Reply>();
const { name, workflow, use, modulePath, mode, ports: portNames } = data;

const outputs: Output[] = [];
const ports = new Ports(portNames);
for (const port of portNames) {
  ports
    .named(port)
    .connect(tapOf((value, header) => void outputs.push({ port, value: shareFrame(value), header })));
}

let busy: Micros = 0;
/** The run's, which in a mesh is not this machine's. */
let wallOffset: Micros = 0;
let onSettled = (): void => {};
const executor = new LocalExecutor({
  name,
  workflow,
  use,
  modulePath,
  mode,
  ports,
  operator: operator as ProcessorSpec,
  thread: "worker",
  concurrency: 1,
  clock: { ...realClock, wallOffset: () => wallOffset },
  log,
  onSettled: () => onSettled(),
  onTimerSet: () => {},
  onMeasured: (_value, _header, spent) => {
    busy = spent;
  },
});
executor.measuresAll = true;

async function perform(request: Request): Promise<void> {
  wallOffset = request.wallOffset ?? 0;
  if (request.type === "rewind") return executor.rewind(request.progress);
  if ("progress" in request) executor.advance(request.progress);
  switch (request.type) {
    case "open":
      executor.restore(request.snapshot);
      return executor.open(request.params);
    case "adjust":
      return executor.adjust(request.params);
    case "push":
      countFrames(request.value);
      executor.push(request.value, request.header);
      return new Promise((resolve) => {
        onSettled = resolve;
        if (executor.pending === 0) resolve();
      });
    case "end":
      return executor.end();
    case "close":
      return executor.close(request.goesOn);
  }
}

async function answer(request: Request): Promise<void> {
  const touched = new Set<string | undefined>();
  const filteredBefore = executor.filtered;
  executor.keys.watchers.clear();
  executor.keys.watchers.add(touched);
  let error: ErrorRecord | undefined;
  await perform(request).catch((thrown) => {
    error = toRecord(thrown, modulePath);
  });
  const keys = [...touched].flatMap((key): KeyRecord | [] => {
    const record = executor.keys.find(key);
    return record ? { state: record.state, timer: record.timer, header: record.header } : [];
  });
  const filtered = executor.filtered - filteredBefore;
  const reply = { type: "reply", filtered, busy, neededProgress: executor.neededProgress(), error } as const;
  try {
    tell({ ...reply, outputs: outputs.splice(0), keys });
  } catch (thrown) {
    const message = `A result or its state is not plain data, and cannot leave the worker: ${messageOf(thrown)}`;
    tell({ type: "drop", reason: "error", message });
    tell({ ...reply, filtered: 0, outputs: [], keys: [] });
  }
}

let answered = Promise.resolve();
parent.on("message", (request: Request) => {
  answered = answered.then(() => answer(request));
});
