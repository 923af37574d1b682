import type { VideoFrame } from "../../../core/kinds.ts";
import type { Color } from "../color.ts";
import { GLYPHS } from "./glyphs.ts";

/** A letter's advance and height, in the units of its strokes. */
const [LETTER_WIDTH, LETTER_HEIGHT] = [6, 6];

/** Draws smooth lines on an `rgb24` frame, in pixels. Whatever falls outside the frame is cut off. */
export class Pen {
  readonly frame: VideoFrame;
  /** Grows with the frame, so that marks look alike at any size. */
  readonly unit: number;
  color: Color = [255, 255, 255];

  constructor(frame: VideoFrame) {
    this.frame = frame;
    this.unit = Math.max(0.6, frame.width / 640);
  }

  line(fromX: number, fromY: number, toX: number, toY: number, opacity = 1): void {
    const { width, height } = this.frame;
    const [dx, dy] = [toX - fromX, toY - fromY];
    const squared = dx * dx + dy * dy || 1;
    const reach = 0.75 * this.unit + 0.5;
    const bottom = Math.min(height, Math.max(fromY, toY) + reach);
    for (let y = Math.max(0, Math.floor(Math.min(fromY, toY) - reach)); y < bottom; y++) {
      // Only the part of the line that comes near this row needs a look.
      const enters = dy === 0 ? 0 : Math.max(0, Math.min(1, (y + 0.5 - reach - fromY) / dy));
      const leaves = dy === 0 ? 1 : Math.max(0, Math.min(1, (y + 0.5 + reach - fromY) / dy));
      const right = Math.min(width, fromX + Math.max(enters * dx, leaves * dx) + reach);
      for (
        let x = Math.max(0, Math.floor(fromX + Math.min(enters * dx, leaves * dx) - reach));
        x < right;
        x++
      ) {
        const offX = x + 0.5 - fromX;
        const offY = y + 0.5 - fromY;
        const along = Math.max(0, Math.min(1, (offX * dx + offY * dy) / squared));
        const gapX = offX - along * dx;
        const gapY = offY - along * dy;
        const cover = reach - Math.sqrt(gapX * gapX + gapY * gapY);
        if (cover > 0) this.blend(x, y, this.color, Math.min(1, cover) * opacity);
      }
    }
  }

  ring(x: number, y: number, radius: number): void {
    const sides = 32;
    for (let side = 0; side < sides; side++) {
      const from = (2 * Math.PI * side) / sides;
      const to = (2 * Math.PI * (side + 1)) / sides;
      this.line(
        x + radius * Math.cos(from),
        y + radius * Math.sin(from),
        x + radius * Math.cos(to),
        y + radius * Math.sin(to),
      );
    }
  }

  /** Writes on a dark plate centred on (`x`, `y`), moved as far as it takes to stay in the frame. */
  label(text: string, x: number, y: number): void {
    const { width, height } = this.frame;
    const size = 1.5 * this.unit;
    const letters = [...text.normalize("NFD").replace(/\p{M}/gu, "").toUpperCase()];
    const [plateWidth, plateHeight] = [
      (letters.length * LETTER_WIDTH + 2) * size,
      (LETTER_HEIGHT + 4) * size,
    ];
    const left = Math.round(Math.max(0, Math.min(width - plateWidth, x - plateWidth / 2)));
    const top = Math.round(Math.max(0, Math.min(height - plateHeight, y - plateHeight / 2)));
    const black: Color = [0, 0, 0];
    for (let row = top; row < Math.min(height, top + plateHeight); row++) {
      for (let column = left; column < Math.min(width, left + plateWidth); column++)
        this.blend(column, row, black, 0.6);
    }
    letters.forEach((letter, index) => {
      const originX = left + (index * LETTER_WIDTH + 2) * size + 0.5;
      const originY = top + 2 * size + 0.5;
      for (const stroke of (GLYPHS[letter] ?? "0040460600").split(" ")) {
        const at = (digit: number): number => Number(stroke[digit]) * size;
        for (let digit = 0; digit + 3 < stroke.length; digit += 2) {
          this.line(
            originX + at(digit),
            originY + at(digit + 1),
            originX + at(digit + 2),
            originY + at(digit + 3),
          );
        }
      }
    });
  }

  private blend(x: number, y: number, color: Color, opacity: number): void {
    const { data, width } = this.frame;
    for (let channel = 0, at = (y * width + x) * 3; channel < 3; channel++, at++) {
      const under = data[at] as number;
      data[at] = under + ((color[channel] as number) - under) * opacity + 0.5;
    }
  }
}
