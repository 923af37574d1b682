import { closeSync, fstatSync, ftruncateSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { MCAP_MAGIC } from "@mcap/core";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { ToJpeg } from "./encode.ts";
import type { Manifest } from "./format.ts";
import { sensorsOf, type Tap } from "./taps.ts";
import { RecordingWriter } from "./writer.ts";

/** The most that a killed process loses. */
const FLUSH_MS = 100;

export interface Recorder extends Tap {
  /** Notes the behaviors that the run has now. */
  setPlan(plan: Manifest["plan"]): void;
  /** Completes the file, and gives its size. */
  finish(): { readonly objects: number; readonly bytes: number };
  /** For a run that failed: keeps what was recorded, and leaves things as they were if that is nothing. */
  abandon(): void;
}

/** Gives the descriptor, and whether the file is new. An old one is left whole for now. */
function claim(file: string, replace: boolean): [number, boolean] {
  const refuse = (message: string, hint?: string): MistakeError =>
    new MistakeError({ message, hint, location: { file } });
  const open = (flags: string): number | undefined => {
    try {
      return openSync(file, flags);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return undefined;
      throw refuse(`It cannot be written: ${messageOf(error)}`);
    }
  };
  const created = open("wx");
  if (created !== undefined) return [created, true];
  if (!replace)
    throw refuse("This file exists already.", "Choose another name, or add --force to replace it.");
  const existing = open("r+") as number;
  const start = Buffer.alloc(MCAP_MAGIC.length);
  if (readSync(existing, start, 0, start.length, 0) === 0 || start.equals(Buffer.from(MCAP_MAGIC)))
    return [existing, false];
  closeSync(existing);
  throw refuse("This file is not a recording, so it is not replaced.", "Choose another name.");
}

export function createRecorder(
  file: string,
  workflow: Workflow,
  replace: boolean,
  toJpeg?: ToJpeg,
): Recorder {
  const [descriptor, isNew] = claim(file, replace);
  let bytes = 0;
  let timer: NodeJS.Timeout | undefined;
  let failure: FaultError | undefined;
  const writer = new RecordingWriter((part) => {
    if (failure) throw failure;
    try {
      if (bytes === 0) ftruncateSync(descriptor);
      writeFileSync(descriptor, part);
      bytes += part.length;
    } catch (error) {
      failure = new FaultError("output-failed", `cannot write to ${file}: ${messageOf(error)}`, {
        cause: error,
      });
      throw failure;
    }
  }, toJpeg);
  let manifest: Manifest = {
    workflow: workflow.name,
    sensors: sensorsOf(workflow).map(({ name }) => name),
    plan: {},
  };
  writer.describe(manifest);

  function flush(fail: (error: unknown) => void): void {
    clearTimeout(timer);
    timer = undefined;
    try {
      writer.flush();
    } catch (error) {
      fail(error);
    }
  }

  function finish(): ReturnType<Recorder["finish"]> {
    clearTimeout(timer);
    try {
      writer.describe(manifest);
      writer.end();
    } finally {
      closeSync(descriptor);
    }
    return { objects: writer.messageCount, bytes };
  }

  return {
    take(sensor, port, value, { time, fail }): void {
      if (failure) return;
      writer.add(sensor, port, time, value);
      if (writer.isFull) flush(fail);
      else timer ??= setTimeout(flush, FLUSH_MS, fail);
    },
    reach(time): void {
      manifest = { ...manifest, end: Math.max(time, manifest.end ?? time) };
    },
    setPlan(plan): void {
      manifest = { ...manifest, plan };
      writer.describe(manifest);
    },
    finish,
    abandon(): void {
      if (writer.messageCount > 0 && !failure) return void finish();
      clearTimeout(timer);
      // A write that failed may have left whole objects, which `bytes` does not count.
      const isEmpty = fstatSync(descriptor).size === 0;
      closeSync(descriptor);
      if (isNew && isEmpty) unlinkSync(file);
    },
  };
}
