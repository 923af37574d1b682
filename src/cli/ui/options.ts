import { Option } from "commander";
import type { MeshFlags } from "../mesh/options.ts";
import { wholeNumber } from "../options.ts";
import type { RunFlags } from "../run/options.ts";

export interface MetricsFlags {
  readonly metrics?: { readonly host: string; readonly port: number };
  readonly json?: boolean;
}

export interface EditorFlags extends RunFlags, MeshFlags, MetricsFlags {
  readonly watch?: boolean;
  readonly ui?: boolean;
  readonly port?: number;
}

const parsePort = wholeNumber(0, 65_535);

export function portOption(): Option {
  return new Option("--port <number>", "the editor's port (default: 0, which is any free one)").argParser(
    parsePort,
  );
}

export function metricsOption(): Option {
  return new Option("--metrics <[HOST:]PORT>", "serve /metrics and /health there").argParser((written) => {
    const colon = written.lastIndexOf(":");
    const host = written.slice(0, Math.max(0, colon)).replace(/^\[|\]$/g, "") || "127.0.0.1";
    return { host, port: parsePort(written.slice(colon + 1)) };
  });
}
