import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { LARGEST_RECORD_BYTES } from "./file-bytes.ts";

/** Higher levels gain nothing on a camera's noise, and lower ones do not shorten it at all. */
const ZSTD_LEVEL = 1;

type Transform = (target: number, room: number, source: number, length: number) => number;

interface WasmModule {
  readonly HEAPU8: Uint8Array;
  _malloc(bytes: number): number;
  _free(address: number): void;
  _compressBound(bytes: number): number;
  _compress(...args: [...Parameters<Transform>, level: number]): number;
  readonly _decompress: Transform;
  _createDecompressionContext(): number;
  _decompressFrame(context: number, ...args: Parameters<Transform>): number;
}

// Node has WebAssembly, but its types come only with the DOM's.
declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object, imports: object) => object;
};

/**
 * The packages' own entry points load in the background, and keep one LZ4 context that a damaged chunk spoils
 * for good. Emscripten's `instantiateWasm` hook gives a module at once, and a new one after a failure.
 */
function instantiate(name: "zstd" | "lz4"): WasmModule {
  const load = createRequire(import.meta.url);
  const base = `@foxglove/wasm-${name}/dist/wasm-${name}`;
  const code = new WebAssembly.Module(readFileSync(load.resolve(`${base}.wasm`)));
  const module = {
    instantiateWasm(imports: object, done: (instance: object) => void): object {
      done(new WebAssembly.Instance(code, imports));
      return {};
    },
  };
  load(`${base}.js`)(module);
  return module as unknown as WasmModule;
}

/** Frees the last result. */
let release = (): void => {};

/** The result is a view of the module's memory, and holds until the next call. */
function transform(module: WasmModule, input: Uint8Array, room: number, run: Transform): Buffer {
  release();
  const source = module._malloc(input.length + room);
  release = () => module._free(source);
  if (source === 0) throw new Error("there is no memory for a chunk of this size");
  module.HEAPU8.set(input, source);
  const target = source + input.length;
  const length = run(target, room, source, input.length);
  if (length < 0) throw new Error("its compressed bytes are wrong");
  return Buffer.from(module.HEAPU8.buffer, target, length);
}

let zstd: WasmModule | undefined;
let lz4: { readonly module: WasmModule; readonly context: number } | undefined;

/** Copy the result before anything else is packed or unpacked. */
export function compressZstd(bytes: Uint8Array): Buffer {
  zstd ??= instantiate("zstd");
  const module = zstd;
  return transform(module, bytes, module._compressBound(bytes.length), (...args) =>
    module._compress(...args, ZSTD_LEVEL),
  );
}

function decompressZstd(bytes: Uint8Array, size: number): Buffer {
  zstd ??= instantiate("zstd");
  return transform(zstd, bytes, size, zstd._decompress);
}

function decompressLz4(bytes: Uint8Array, size: number): Buffer {
  const module = lz4?.module ?? instantiate("lz4");
  const context = lz4?.context ?? module._createDecompressionContext();
  lz4 = undefined;
  const result = transform(module, bytes, size, (...args) => module._decompressFrame(context, ...args));
  if (result.length === size) lz4 = { module, context };
  return result;
}

export type Decompressors = ReadonlyMap<string, (bytes: Buffer, size: number) => Buffer>;

/** By the names that MCAP and ROS 1 give them. */
export const DECOMPRESSORS: Decompressors = new Map([
  ["zstd", decompressZstd],
  ["lz4", decompressLz4],
]);

/** Copy what is needed of the result before anything else is packed or unpacked. */
export function decompress(name: string, bytes: Buffer, size: number, known = DECOMPRESSORS): Buffer {
  const run = known.get(name);
  if (!run) throw new Error(`its compression, ${JSON.stringify(name.slice(0, 20))}, is not known`);
  if (size > LARGEST_RECORD_BYTES) throw new Error("it would unpack to over 1 GiB");
  const result = run(bytes, size);
  if (result.length !== size) throw new Error("it unpacks to the wrong size");
  return result;
}
