import { existsSync } from "node:fs";
import { getFloat16, setFloat16 } from "@petamoriken/float16";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { uninterrupted } from "../native-calls.ts";
import { findPackage, ONNX_RUNTIME } from "./packages.ts";
import type { Numbers, OpenShape } from "./tensors.ts";

const ONLY_FATAL_LOGS = 4;
/** Quickest first. WebGPU is used only when it is asked for, since its adapter may be a slow one in software. */
const AUTOMATIC_ACCELERATORS = ["cuda", "coreml", "dml"];

interface Tensor {
  readonly type: string;
  readonly dims: readonly number[];
  readonly data: ArrayLike<unknown>;
}

export interface ModelInput {
  readonly name: string;
  readonly type: string;
  readonly shape: OpenShape;
}

interface NativeSession {
  readonly inputMetadata: readonly (Partial<ModelInput> & { readonly name: string })[];
  run(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  release(): Promise<void>;
}

interface Runtime {
  env: { logLevel: string };
  InferenceSession: { create(model: string | Uint8Array, options: object): Promise<NativeSession> };
  Tensor: new (type: string, data: unknown, shape: readonly number[]) => Tensor;
  listSupportedBackends(): { name: string }[];
}

/** A loaded ONNX model that takes and gives plain numbers, whatever types it computes in. */
export interface Session {
  readonly inputs: readonly ModelInput[];
  /** `cpu`, or the name that onnxruntime gives the accelerator. */
  readonly accelerator: string;
  /** Takes one tensor for each of `inputs`. */
  run(tensors: readonly Numbers[]): Promise<Record<string, Numbers>>;
  close(): Promise<void>;
}

export async function loadRuntime(): Promise<Runtime> {
  // The runtime reports its use to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const url = findPackage(ONNX_RUNTIME);
  try {
    const runtime: Runtime = (await uninterrupted(() => import(url.href))).default;
    runtime.env.logLevel = "fatal";
    return runtime;
  } catch (error) {
    throw new FaultError(
      ONNX_RUNTIME.faultCode,
      `ONNX models need the package ${ONNX_RUNTIME.name}, which does not load (${messageOf(error)}).`,
    );
  }
}

/** Node 20 and 22 have no array of halves, so the runtime takes and gives their bits. */
function toHalves(numbers: ArrayLike<number>): Uint16Array {
  const bits = new Uint16Array(numbers.length);
  const view = new DataView(bits.buffer);
  for (let at = 0; at < bits.length; at++) setFloat16(view, 2 * at, numbers[at] as number, true);
  return bits;
}

function fromHalves({ buffer, byteOffset, byteLength }: ArrayBufferView): Float32Array {
  const view = new DataView(buffer, byteOffset, byteLength);
  return new Float32Array(byteLength / 2).map((_, at) => getFloat16(view, 2 * at, true));
}

function dataAs(type: string, data: ArrayLike<number>): unknown {
  if (type === "float32" && data instanceof Float32Array) return data;
  if (type === "float16") return toHalves(data);
  return type === "uint8" ? Uint8Array.from(Uint8ClampedArray.from(data)) : Array.from(data);
}

function numbersOf({ type, dims: shape, data }: Tensor): Numbers {
  if (type === "float16") return { shape, data: fromHalves(data as Uint16Array) };
  // Class numbers come as 64-bit integers, which no log or expression takes.
  if (data instanceof BigInt64Array || data instanceof BigUint64Array)
    return { shape, data: Float64Array.from<bigint>(data, Number) };
  return { shape, data: data as ArrayLike<number> };
}

export interface SessionSettings {
  readonly threads: number;
  /** `auto`, `cpu`, or one that must work. */
  readonly accelerator: string;
}

/** `translation` stands in for a file that is not itself ONNX. */
export async function openSession(
  path: string,
  { threads, accelerator }: SessionSettings,
  translation?: Uint8Array,
): Promise<Session> {
  const refusal = (reason: string): MistakeError =>
    new MistakeError({
      message: `It cannot be loaded as an ONNX model: ${reason}`,
      location: { file: path },
    });
  if (!existsSync(path)) throw refusal("there is no such file");
  const runtime = await loadRuntime();

  async function openOn(provider: string): Promise<Session> {
    const options = {
      executionProviders: [provider],
      intraOpNumThreads: threads,
      interOpNumThreads: 1,
      logSeverityLevel: ONLY_FATAL_LOGS,
    };
    const session = await uninterrupted(() => runtime.InferenceSession.create(translation ?? path, options));
    const inputs = session.inputMetadata.map(({ name, type = "float32", shape = [] }) => ({
      name,
      type,
      shape,
    }));
    async function run(tensors: readonly Numbers[]): Promise<Record<string, Numbers>> {
      const feeds = inputs.map(({ name, type }, index) => {
        const { shape, data } = tensors[index] as Numbers;
        const value = dataAs(type, data);
        const tensor = new runtime.Tensor(type, value, shape);
        // On Node 24 the runtime wraps halves in a Float16Array, which its own native code cannot read.
        return [name, type === "float16" ? Object.defineProperty(tensor, "data", { value }) : tensor];
      });
      const outputs = Object.entries(await uninterrupted(() => session.run(Object.fromEntries(feeds))));
      return Object.fromEntries(outputs.map(([name, tensor]) => [name, numbersOf(tensor)]));
    }
    return { inputs, accelerator: provider, run, close: () => uninterrupted(() => session.release()) };
  }

  if (accelerator === "auto") {
    const offered = runtime.listSupportedBackends().map(({ name }) => name);
    for (const provider of AUTOMATIC_ACCELERATORS.filter((name) => offered.includes(name))) {
      // Only a try shows whether the hardware and its libraries are there.
      const session = await openOn(provider).catch(() => undefined);
      if (session) return session;
    }
  }
  const onProcessor = await openOn("cpu").catch((error) => {
    throw refusal(messageOf(error).replace(`Load model from ${path} failed:`, "").trim());
  });
  if (accelerator === "auto" || accelerator === "cpu") return onProcessor;
  await onProcessor.close();
  return openOn(accelerator).catch((error) => {
    throw new FaultError(
      "no-accelerator",
      `The accelerator ${accelerator} cannot be used (${messageOf(error).trim()}). Set \`accelerator\` to auto or cpu.`,
    );
  });
}
