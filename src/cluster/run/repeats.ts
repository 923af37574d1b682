import type { Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { RunContext } from "./run-context.ts";

/** Counts the objects that an actuator's new owner is given, and that its last one may have acted on too. */
export class Repeats {
  private readonly context: RunContext;
  private readonly node: string;
  private readonly crashedAt: Micros;
  private untold = 0;

  constructor(context: RunContext, node: string, crashedAt: Micros) {
    this.context = context;
    this.node = node;
    this.crashedAt = crashedAt;
  }

  counting(inlet: Inlet): Inlet {
    return {
      push: (value, header) => {
        if (header.enteredAt <= this.crashedAt) this.untold++;
        inlet.push(value, header);
      },
      advance: (time) => inlet.advance(time),
      rewind: (time) => inlet.rewind(time),
      end: () => inlet.end(),
    };
  }

  tell(): void {
    const { untold } = this;
    this.untold = 0;
    if (untold > 0)
      this.context.ledger.doubt(
        this.node,
        untold,
        `It may have acted twice on ${untold} that were under way when its peer was lost.`,
      );
  }
}
