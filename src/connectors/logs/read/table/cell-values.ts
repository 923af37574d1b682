import type { Column } from "../format.ts";
import { type DecimalMark, isMissing, numberOrDigits, plainNumber, quickNumber } from "../numbers.ts";
import { quoted } from "../reporter.ts";

/** Gives cells their values. What a word such as `none` means depends on its column. */
export class CellValues {
  private readonly columns: readonly Column[];
  private readonly mark: DecimalMark;
  private readonly warn: ((message: string) => void) | undefined;
  /** Columns with words and, so far, no numbers. In these, `none` is a word like any other. */
  private readonly isText: Uint8Array;
  /** Columns that began with numbers, and have not yet been said to hold words too. */
  private readonly expectsNumbers: boolean[];
  private readonly numberColumns: readonly number[];

  constructor(columns: readonly Column[], mark: DecimalMark, warn: ((message: string) => void) | undefined) {
    this.columns = columns;
    this.mark = mark;
    this.warn = warn;
    this.expectsNumbers = columns.map(({ cells }) =>
      cells.some((cell) => plainNumber(cell, mark) !== undefined),
    );
    this.numberColumns = [...columns.keys()].filter((at) => this.expectsNumbers[at]);
    this.isText = Uint8Array.from(columns, ({ cells }, at) =>
      Number(!this.expectsNumbers[at] && !cells.every(isMissing)),
    );
  }

  get hasNumbers(): boolean {
    return this.numberColumns.length > 0;
  }

  get hasText(): boolean {
    return this.isText.includes(1);
  }

  /** Whether a line has words under each of several columns of numbers, as a device's own messages do. */
  isChatter(cells: readonly string[]): boolean {
    const isWords = (cell = ""): boolean => plainNumber(cell, this.mark) === undefined && !isMissing(cell);
    return this.numberColumns.length > 1 && this.numberColumns.every((at) => isWords(cells[at]));
  }

  inPlace(text: string, start: number, end: number, column: number): unknown {
    const number = quickNumber(text, start, end, this.mark);
    if (Number.isNaN(number)) return this.of(text.slice(start, end).trim(), column);
    this.isText[column] = 0;
    return number;
  }

  of(cell: string, column: number): unknown {
    const plain = plainNumber(cell, this.mark);
    if (plain !== undefined) {
      this.isText[column] = 0;
      return numberOrDigits(plain);
    }
    if (!this.isText[column] && isMissing(cell)) return null;
    if (this.expectsNumbers[column]) {
      this.expectsNumbers[column] = false;
      const name = quoted(this.columns[column]?.name ?? "");
      this.warn?.(`Column ${name} has text among its numbers, such as ${quoted(cell)}, which stays text.`);
    }
    return cell;
  }
}
