import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { inJsonForm } from "../json.ts";
import { Child } from "./child.ts";
import { FRAMING_VERSION, frame, type Message } from "./framing.ts";

/** Loading a model takes longer than using it. */
const LEAST_START_TIMEOUT: Micros = 60_000_000;
const RESTART_DELAYS_MS = [0, 250, 1_000, 4_000];

type SupervisorContext = NodeContext<{
  readonly command: readonly string[];
  readonly cwd: string;
  readonly options: unknown;
  readonly timeout: Micros;
}>;

export interface Supervisor {
  /** Gives the values that the program makes of one object. */
  call(value: unknown, time: Micros, key: string | undefined): Promise<readonly unknown[]>;
  close(): Promise<void>;
}

function valuesOf({ error, values, value }: Message): readonly unknown[] {
  if (error !== undefined && error !== null)
    throw new Error(
      `answered with an error: ${typeof error === "string" ? error : JSON.stringify(error, inJsonForm)}`,
    );
  if (values === undefined) return value === undefined ? [] : [value];
  if (!Array.isArray(values)) throw new Error("answered with values that are not a list");
  return values;
}

export async function supervise(context: SupervisorContext): Promise<Supervisor> {
  const { command, cwd, options } = context.params;
  const name = command[0];
  const closing = new AbortController();
  let child: Child;
  let lastId = 0;
  let turn: Promise<unknown> = Promise.resolve();

  async function start(): Promise<void> {
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`has no folder ${cwd} to run in`);
    child = new Child(command, cwd, (line) => context.warn(line));
    const timeout = Math.max(context.params.timeout, LEAST_START_TIMEOUT);
    const { tutti } = await child.ask(
      frame({ tutti: FRAMING_VERSION, options: options ?? {} }),
      undefined,
      timeout,
    );
    if (tutti === FRAMING_VERSION) return;
    child.end(`must answer the greeting with {"tutti":${FRAMING_VERSION}}`);
    throw new Error(child.ending);
  }

  async function restart(): Promise<void> {
    context.setStatus("restarting");
    context.note(`starting ${name} again`);
    let cause: unknown;
    for (const delayMs of RESTART_DELAYS_MS) {
      await sleep(delayMs, undefined, { signal: closing.signal });
      try {
        await start();
        context.setStatus();
        return;
      } catch (error) {
        cause = error;
      }
    }
    throw cause;
  }

  async function ask(framed: readonly Uint8Array[], id: number): Promise<readonly unknown[]> {
    try {
      if (!child.isRunning) await restart();
      return valuesOf(await child.ask(framed, id, context.params.timeout));
    } catch (error) {
      throw new Error(`${name} ${messageOf(error)}`);
    }
  }

  await start().catch((error: unknown) => {
    throw new FaultError("program-failed", `${name} ${messageOf(error)}`, { cause: error });
  });
  return {
    call(value, time, key): Promise<readonly unknown[]> {
      const id = ++lastId;
      const framed = frame({ id, time, key: key ?? null, value });
      const answer = turn.then(() => ask(framed, id));
      turn = answer.catch(() => {});
      return answer;
    },
    close(): Promise<void> {
      closing.abort();
      return child.close();
    },
  };
}
