import type { NodeContext } from "../../../core/context.ts";
import type { Micros } from "../../../core/time.ts";
import { freeSlots, type JobResult, type Slot, TEXT_BYTES, takeSlot } from "../numeric/jobs.ts";
import { runJob } from "../numeric/run-job.ts";
import { ByteWriter } from "./byte-writer.ts";
import type { Authors, Output } from "./output.ts";
import type { RowTemplate } from "./row-template.ts";

type Node = NodeContext<unknown>;

/** Lines are gathered up to this many bytes for each write. */
const CHUNK_BYTES = 64 * 1_024;

/** Gathers rows into chunks for an output: as text, or while there is a template, as numbers. */
export class RowBuffer {
  /** Where lines are written while there is no template. `lineDone` follows each. */
  readonly text = new ByteWriter(2 * CHUNK_BYTES);
  template: RowTemplate | undefined;
  private readonly output: Output;
  private readonly missing: string;
  private authors: Authors = [];
  private slot: Slot | undefined;
  private numericRows = 0;

  /** `missing` is the text for a number that is not there. */
  constructor(output: Output, missing: string) {
    this.output = output;
    this.missing = missing;
  }

  setTemplate(template: RowTemplate | undefined): void {
    this.flush();
    this.template = template;
  }

  /** False if the value does not fit the template. */
  takeNumbers(template: RowTemplate, time: Micros, value: unknown, node: Node): boolean {
    this.slot ??= takeSlot();
    const { cells } = this.slot;
    const at = this.numericRows * (template.pieces.length - 1);
    if (!template.take(value, cells, at)) return false;
    cells[at] = time;
    this.countRow(node);
    if (++this.numericRows === template.mostRows) this.flush();
    return true;
  }

  lineDone(node: Node): void {
    this.countRow(node);
    if (this.text.length >= CHUNK_BYTES) this.flush();
  }

  /** For a line that is no row. */
  writeApart(line: string): void {
    this.flush();
    this.text.text(line);
    this.flush();
  }

  flush(): void {
    const { authors, slot, template, numericRows: rows, missing } = this;
    this.authors = [];
    if (slot && template && rows > 0) {
      [this.slot, this.numericRows] = [undefined, 0];
      const result = runJob({ rows, pieces: template.pieces, missing }, slot);
      const textOf = ({ end }: JobResult): Uint8Array => slot.text.subarray(0, end);
      const bytes = result instanceof Promise ? result.then(textOf) : textOf(result);
      this.output.send({ bytes, size: TEXT_BYTES / 2, authors, release: () => freeSlots.push(slot) });
    } else if (this.text.length > 0) {
      const bytes = this.text.take();
      this.output.send({ bytes, size: bytes.length, authors });
    }
  }

  close(): void {
    this.flush();
    if (this.slot) freeSlots.push(this.slot);
    this.slot = undefined;
  }

  private countRow(node: Node): void {
    const { authors } = this;
    const last = authors.length > 0 ? authors[authors.length - 1] : undefined;
    if (last?.node === node) last.rows++;
    else authors.push({ node, rows: 1 });
  }
}
