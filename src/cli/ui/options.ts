import { InvalidArgumentError, Option } from "commander";
import type { MeshFlags } from "../mesh/options.ts";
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

function parsePort(written: string): number {
  if (/^\d{1,5}$/.test(written) && Number(written) <= 65_535) return Number(written);
  throw new InvalidArgumentError("Give a port from 1 to 65535, or 0 for any free one.");
}

export function portOption(): Option {
  return new Option("--port <number>", "the editor's port (default: any free one)").argParser(parsePort);
}

export function metricsOption(): Option {
  return new Option("--metrics <[HOST:]PORT>", "serve /metrics and /health there").argParser((written) => {
    const colon = written.lastIndexOf(":");
    const host = written.slice(0, Math.max(0, colon)).replace(/^\[|\]$/g, "") || "127.0.0.1";
    return { host, port: parsePort(written.slice(colon + 1)) };
  });
}
