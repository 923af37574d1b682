import { copyPlain } from "../../core/plain-data.ts";
import type { Micros } from "../../core/time.ts";
import { formatDuration } from "../../core/time.ts";
import { addCounts } from "../../engine/observe/stats.ts";
import { generationOf } from "../../engine/run/run-state.ts";
import type { SensorTask } from "../../engine/sensors/sensor-task.ts";
import type { Outbox } from "../channel/outbox.ts";
import { Recall } from "../checkpoint/recall.ts";
import type { LinksHost } from "../run/links-host.ts";
import type { RunContext } from "../run/run-context.ts";
import { entriesOf, TRAIL } from "./log-copy.ts";
import { SourceLog } from "./source-log.ts";

const MOST_GAPS_KEPT = 8;

/** Lets a live sensor that may move go on from where its last owner stopped, and lets its next owner do the same. */
export class Takeover {
  readonly log: SourceLog;
  recalling: Recall | undefined;
  private readonly context: RunContext;
  private readonly sensor: SensorTask;
  private readonly epoch: number;
  private readonly host: LinksHost;

  constructor(
    context: RunContext,
    sensor: SensorTask,
    epoch: number,
    host: LinksHost,
    outboxes: () => readonly Outbox[],
  ) {
    this.context = context;
    this.sensor = sensor;
    this.epoch = epoch;
    this.host = host;
    this.log = new SourceLog(context, sensor, epoch, host, outboxes);
    this.recalling = new Recall(context, host, sensor.name, epoch);
  }

  /** Prepares the sensor for its opening. False while peers are being asked. */
  recall(): boolean {
    const { context, sensor, host } = this;
    const recalled = this.recalling?.advance();
    if (!recalled || (!recalled.log && !host.savedStates.resume(sensor))) return false;
    this.recalling = undefined;
    const { log } = recalled;
    const trail = log ? entriesOf(log) : [];
    const made = host.made(sensor.node);
    // Paths and variables may differ between peers, so the hash counts only across versions.
    const isSame = log && (log.version === made.version || log.operator === made.operator);

    if (log) {
      this.log.resume(log);
      sensor.carried = addCounts(log.counts, sensor.stats(), -1);
    }
    if (isSame) Object.assign(sensor.memory, copyPlain(log.memory));
    sensor.notBefore = (trail.at(-1)?.header.enteredAt ?? -Infinity) + 1;
    this.log.tick();

    const standby = host.standbys.take(sensor.name);
    if (standby?.isUsable) {
      const { isInDoubt, adopt } = standby.handOver(trail.slice(-TRAIL));
      sensor.adopt = adopt;
      const message =
        "Its standby could not tell for sure where the last owner had stopped, so one may be lost or repeated.";
      if (isInDoubt) context.ledger.doubt(sensor.name, 1, message);
    } else void standby?.close();
    const heardFrom = Math.min(standby?.isUsable ? standby.since : Infinity, sensor.clock.now());
    const isCovered =
      sensor.memory.position !== undefined ||
      heardFrom <= Math.max(host.lostOwners.of(sensor.name)?.at ?? -Infinity, log?.at ?? -Infinity);
    if (generationOf(this.epoch) > 1 && !isCovered) this.reportGap(log?.at, heardFrom);
    return true;
  }

  private reportGap(from: Micros | undefined, to: Micros): void {
    const { state } = this.context;
    const { name, log } = this.sensor;
    state.decide(
      "gaps",
      [...(state.get("gaps", name)?.value ?? []), { from, to }].slice(-MOST_GAPS_KEPT),
      0,
      name,
    );
    const span =
      from === undefined ? "since its last peer was lost" : `for up to ${formatDuration(to - from)}`;
    log.warn(`No peer listened to it ${span}, so what came then was missed.`);
  }
}
