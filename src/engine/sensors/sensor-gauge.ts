import type { Rules } from "../../core/behavior.ts";
import { sizeOf } from "../../core/size.ts";
import type { Inlet } from "../../core/stream.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { tapOf } from "../channel/outlet.ts";
import { RecordedFeed } from "./recorded-feed.ts";
import type { SensorGroup } from "./sensor-group.ts";
import type { SensorTask } from "./sensor-task.ts";

const SAMPLES = 32;

/** Works out a sensor's rate and size from its first objects. */
class Gauge {
  private count = 0;
  private bytes = 0;
  private first: Micros = Infinity;
  private last: Micros = -Infinity;

  get hasEnough(): boolean {
    return this.count >= SAMPLES || this.last - this.first >= SECOND;
  }

  add(value: unknown, time: Micros): void {
    this.count++;
    this.bytes += sizeOf(value);
    this.first = Math.min(this.first, time);
    this.last = Math.max(this.last, time);
  }

  rules(): Rules {
    const span = this.last - this.first;
    return {
      ...(this.count > 0 && { size: this.bytes / this.count }),
      ...(span > 0 && { frequency: ((this.count - 1) * SECOND) / span }),
    };
  }
}

/**
 * Measures a sensor that has been opened. A recorded one is measured before this settles, so that the run can
 * keep to one plan; a live one once it has emitted enough.
 */
export async function gaugeSensor(
  group: SensorGroup,
  sensor: SensorTask,
  onMeasured: (rules: Rules) => void,
): Promise<void> {
  const gauge = new Gauge();
  const feed = group.feedOf(sensor);
  if (feed instanceof RecordedFeed) {
    for (const { times, values } of await feed.preview(sensor, SAMPLES)) {
      for (const [row, value] of values.entries())
        if (!gauge.hasEnough) gauge.add(value, times[row] as Micros);
    }
    onMeasured(gauge.rules());
    return;
  }
  const tap: Inlet = tapOf((value, header) => {
    gauge.add(value, header.time);
    if (!gauge.hasEnough) return;
    sensor.ports.main.disconnect(tap);
    onMeasured(gauge.rules());
  });
  sensor.ports.main.connect(tap);
}
