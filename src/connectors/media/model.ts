import { existsSync } from "node:fs";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { checkedFrame, isFrame } from "../../operators/media/values.ts";
import {
  inputIn,
  type Numbers,
  numberTensor,
  type OpenShape,
  type PictureSettings,
  pictureTensor,
  type View,
} from "./tensors.ts";

/** Not a literal in the import, so that Tutti builds without it. */
const PACKAGE = "onnxruntime-node";
const ONLY_FATAL_LOGS = 4;

interface Tensor {
  readonly dims: readonly number[];
  readonly data: ArrayLike<unknown>;
}

interface Session {
  readonly inputMetadata: readonly {
    readonly name: string;
    readonly type?: string;
    readonly shape?: OpenShape;
  }[];
  run(inputs: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  release(): Promise<void>;
}

interface Runtime {
  InferenceSession: { create(path: string, options: object): Promise<Session> };
  Tensor: new (type: string, data: unknown, shape: readonly number[]) => Tensor;
}

export interface Model {
  run(value: unknown, settings: PictureSettings): Promise<unknown>;
  close(): Promise<void>;
}

async function loadRuntime(): Promise<Runtime> {
  // The runtime reports its use to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  try {
    return (await import(PACKAGE)).default;
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND";
    throw new FaultError(
      "no-onnxruntime",
      `ONNX models need the package ${PACKAGE}, which ${isMissing ? "is not installed" : `does not load (${messageOf(error)})`}. ` +
        `Run "ONNXRUNTIME_NODE_INSTALL=skip npm install ${PACKAGE}" where Tutti is installed.`,
    );
  }
}

function dataAs(type: string, data: Numbers["data"]): unknown {
  if (type === "float32" && data instanceof Float32Array) return data;
  return type === "uint8" ? Uint8Array.from(Uint8ClampedArray.from(data)) : Array.from(data);
}

export async function openModel(path: string, threads: number): Promise<Model> {
  const refusal = (reason: string): MistakeError =>
    new MistakeError({
      message: `It cannot be loaded as an ONNX model: ${reason}`,
      location: { file: path },
    });
  if (!existsSync(path)) throw refusal("there is no such file");
  const runtime = await loadRuntime();
  const options = { intraOpNumThreads: threads, interOpNumThreads: 1, logSeverityLevel: ONLY_FATAL_LOGS };
  const session = await runtime.InferenceSession.create(path, options).catch((error) => {
    throw refusal(messageOf(error).replace(`Load model from ${path} failed:`, "").trim());
  });
  const { inputMetadata } = session;

  async function run(value: unknown, settings: PictureSettings): Promise<unknown> {
    let view: View | undefined;
    const inputs = inputMetadata.map(({ name, type = "float32", shape = [] }) => {
      const given = inputIn(value, name, inputMetadata.length);
      const picture = isFrame(given) ? pictureTensor(checkedFrame(given), shape, type, settings) : undefined;
      view ??= picture?.view;
      const numbers = picture ?? numberTensor(given, shape);
      return [name, new runtime.Tensor(type, dataAs(type, numbers.data), numbers.shape)];
    });
    const outputs = Object.entries(await session.run(Object.fromEntries(inputs))).map(
      ([name, { dims, data }]) => [
        name,
        // Class numbers come as 64-bit integers, which no log or expression takes.
        { shape: dims, data: data instanceof BigInt64Array ? Float64Array.from(data, Number) : data },
      ],
    );
    return { outputs: Object.fromEntries(outputs), ...(view && { view }) };
  }

  return { run, close: () => session.release() };
}
