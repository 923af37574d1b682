import fc from "fast-check";
import { it } from "vitest";
import { dateMicros, dateParts } from "./dates.ts";
import { exactMicros, numberOrDigits, plainNumber, quickNumber } from "./numbers.ts";
import { rememberingMinutes } from "./time/minute-cache.ts";

const digits = (minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(..."0123456789"), minLength, maxLength });
const RUNS = { seed: 1, numRuns: 10_000 };

it("reads times as exact arithmetic does", () => {
  const parts = [
    fc.constantFrom("", "-"),
    digits(1, 19),
    digits(0, 12),
    fc.option(fc.integer({ min: -12, max: 6 }), { freq: 2 }),
  ];
  fc.assert(
    fc.property(...parts, fc.constantFrom(6, 3, 0, -3), (sign, whole, fraction, exponent, shift) => {
      const text = `${sign}${whole}${fraction && "."}${fraction}${exponent === null ? "" : `e${exponent}`}`;
      const scale = 10n ** 40n;
      const scaled =
        BigInt(sign + whole + fraction) * 10n ** BigInt(40 + shift + (exponent ?? 0) - fraction.length);
      const floor = Number((scaled - (((scaled % scale) + scale) % scale)) / scale);
      return Object.is(
        exactMicros(`x${text}9`, 1, text.length + 1, shift),
        Number.isSafeInteger(floor) ? floor : Number.NaN,
      );
    }),
    RUNS,
  );
});

it("reads a number in place as the careful way does, or leaves it to that", () => {
  const cells = fc.string({
    unit: fc.constantFrom(..."00112233445566778899.,-e"),
    maxLength: 20,
    size: "max",
  });
  fc.assert(
    fc.property(cells, fc.constantFrom(".", ",", "either"), (cell, mark) => {
      const quick = quickNumber(`${cell},`, 0, cell.length, mark);
      return Number.isNaN(quick) || Object.is(quick, numberOrDigits(plainNumber(cell, mark)));
    }),
    RUNS,
  );
});

it("reads dates the same with the last minute remembered", () => {
  const read = (text) => (dateParts(text) ? dateMicros(dateParts(text), "ymd", (wall) => wall) : Number.NaN);
  const remembering = rememberingMinutes(read);
  const pieces = [
    ["2025-01-02T03:04:", "1969-12-31 23:59:"],
    ["07", "59.9999999", "60", "61", "7", "07.", ""],
    ["", "Z", "+01:00", " pm"],
  ];
  fc.assert(
    fc.property(...pieces.map((choices) => fc.constantFrom(...choices)), (minute, seconds, zone) => {
      const text = minute + seconds + zone;
      return Object.is(remembering(text, 0, text.length), read(text));
    }),
    RUNS,
  );
});
