// biome-ignore-all lint/correctness/noPrecisionLoss: these are 64-bit integers in AssemblyScript
import { readLongNumber } from "./host";

const LINE_FEED = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const PLUS = 0x2b;
const MINUS = 0x2d;
const ZERO = 0x30;
const LETTER_E = 0x65;

const ZEROS: u64 = 0x3030303030303030;
const MOST_EXACT: u64 = 9007199254740991;
/** More digits could overflow 64 bits. */
const MOST_DIGITS = 19;
/** The greatest power of ten that a double holds exactly. */
const MOST_POWER = 22;
const WHOLE_TENS = memory.data<u64>([1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000]);
const TENS = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
  1e20, 1e21, 1e22,
]);

// The number last scanned is `digits` times ten to the `power`.
let digits: u64 = 0;
let digitCount = 0;
let power = 0;
let isNegative = 0;
let isInteger = false;
let stop: usize = 0;

/** Where the first line that was not read starts. */
export function stoppedAt(): usize {
  return stop;
}

function tenTo(exponent: i32): f64 {
  return load<f64>(TENS + 8 * exponent);
}

/** How many bits at the start of a word hold digits. Each byte of the word is its character less that of 0. */
function digitBits(word: u64): u64 {
  return ctz(((word + 0x7676767676767676) | word) & 0x8080808080808080) & ~7;
}

/** The number that a word's eight digits spell, the first being in its lowest byte. */
function numberOf(word: u64): u64 {
  const pairs = ((word * 2561) >> 8) & 0x00ff00ff00ff00ff;
  const fours = ((pairs * 6553601) >> 16) & 0x0000ffff0000ffff;
  return (fours * 42949672960001) >> 32;
}

/** Adds the digits at `start` to `digits`, eight at a time, and gives the address after them. */
function scanDigits(start: usize): usize {
  let at = start;
  let bits: u64 = 0;
  let sum = digits;
  do {
    const word = load<u64>(at) ^ ZEROS;
    bits = digitBits(word);
    if (bits !== 0) sum = sum * load<u64>(WHOLE_TENS + usize(bits)) + numberOf(word << (64 - bits));
    at += usize(bits >> 3);
  } while (bits === 64);
  digits = sum;
  return at;
}

/**
 * Reads a cell such as `-12.3456`, of at most eight digits with a point, into `cell`. Most readings are such, and
 * take half the steps here. Gives the address after it, or 0 for any other.
 */
function readShortDecimal(start: usize, point: i32, cell: usize): usize {
  const sign = u64(load<u8>(start) === MINUS);
  const first = start + usize(sign);
  const word = load<u64>(first) ^ ZEROS;
  const wholeBits = digitBits(word);
  const whole = (u64(1) << wholeBits) - 1;
  const joined = (word & whole) | ((load<u64>(first, 1) ^ ZEROS) & ~whole);
  const bits = digitBits(joined);
  const end = first + 1 + usize(bits >> 3);
  const hasPoint = i32(load<u8>(first + usize(wholeBits >> 3))) === point;
  const next = u32(load<u8>(end));
  if (!hasPoint || whole === 0 || bits <= wholeBits || next - ZERO < 10 || (next | 0x20) === LETTER_E)
    return 0;
  const size = f64(i32(numberOf(joined << (64 - bits)))) / load<f64>(TENS + usize(bits - wholeBits));
  store<u64>(cell, reinterpret<u64>(size) | (sign << 63));
  return end;
}

function scanExponent(start: usize): usize {
  const sign = i32(load<u8>(start));
  const first = start + usize(sign === MINUS || sign === PLUS);
  let exponent = 0;
  let at = first;
  while (u32(load<u8>(at)) - ZERO < 10 && at < first + 2)
    exponent = 10 * exponent + i32(load<u8>(at++)) - ZERO;
  power += sign === MINUS ? -exponent : exponent;
  isInteger = false;
  return at === first ? 0 : at;
}

/** Gives the address after a decimal such as `-1.5e3`, or 0 for anything else, and for an integer such as `007`. */
function scanNumber(start: usize, point: i32): usize {
  isNegative = i32(load<u8>(start) === MINUS);
  const first = start + isNegative;
  digits = 0;
  let at = scanDigits(first);
  if (at === first) return 0;
  digitCount = i32(at - first);
  power = 0;
  isInteger = i32(load<u8>(at)) !== point;
  if (!isInteger) {
    const fraction = at + 1;
    at = scanDigits(fraction);
    if (at === fraction) return 0;
    power = i32(fraction - at);
    digitCount -= power;
  } else if (digitCount > 1 && load<u8>(first) === ZERO) return 0;
  return (load<u8>(at) | 0x20) === LETTER_E ? scanExponent(at + 1) : at;
}

/** The number last scanned, or NaN for an integer that a double would round. */
function scannedNumber(start: usize, end: usize): f64 {
  if (digits > MOST_EXACT || digitCount > MOST_DIGITS || abs(power) > MOST_POWER)
    return isInteger ? NaN : readLongNumber(start, end);
  // One operation on two exact numbers rounds correctly.
  const size = power > 0 ? f64(i64(digits)) * tenTo(power) : f64(i64(digits)) / tenTo(-power);
  return reinterpret<f64>(reinterpret<u64>(size) | (u64(isNegative) << 63));
}

/** The number last scanned times ten to the `shift`, rounded down. NaN if that cannot be done exactly. */
function scannedTime(shift: i32): f64 {
  let exponent = power + shift;
  if (digitCount > MOST_DIGITS || abs(exponent) > MOST_POWER) return NaN;
  let whole = digits;
  for (; exponent < 0; exponent++) whole = whole / 10 + u64(isNegative && whole % 10 !== 0);
  const size = f64(i64(whole)) * tenTo(exponent);
  if (whole > MOST_EXACT || size > f64(MOST_EXACT)) return NaN;
  return isNegative ? 0 - size : size;
}

/** Gives the address after the delimiter at `at`, and after a space that follows it. 0 if it is not there. */
function afterDelimiter(at: usize, delimiter: i32): usize {
  return i32(load<u8>(at)) !== delimiter ? 0 : at + 1 + usize(load<u8>(at, 1) === SPACE);
}

/** Gives the address after the line's end at `at`, or 0 if it is not there. */
function afterLineEnd(at: usize): usize {
  const last = at + usize(load<u8>(at) === RETURN);
  return load<u8>(last) === LINE_FEED ? last + 1 : 0;
}

/**
 * Reads lines of `columns` plain numbers until one is anything else, and gives how many it read. An empty cell is
 * NaN. The text must have a quote after it, which stops every scan. `timeColumn` is -1 where there is none.
 */
export function readRows(
  text: usize,
  times: usize,
  cells: usize,
  columns: i32,
  timeColumn: i32,
  delimiter: i32,
  point: i32,
  shift: i32,
): i32 {
  let at = text;
  let cell = cells;
  let rows = 0;
  do {
    stop = at;
    for (let column = 0; column < columns && at !== 0; column++) {
      let end: usize = column === timeColumn ? 0 : readShortDecimal(at, point, cell);
      if (end === 0) {
        end = scanNumber(at, point);
        const number: f64 = end === 0 ? NaN : scannedNumber(at, end);
        if (end === 0 ? column === max(timeColumn, 0) || delimiter === SPACE : F64.isNaN(number)) return rows;
        if (end === 0) end = at;
        store<f64>(cell, number);
        if (column === timeColumn) {
          const time = scannedTime(shift);
          if (F64.isNaN(time)) return rows;
          store<f64>(times + 8 * rows, time);
        }
      }
      cell += 8;
      at = column === columns - 1 ? afterLineEnd(end) : afterDelimiter(end, delimiter);
    }
    rows++;
  } while (at !== 0);
  return rows - 1;
}

/** The address of the first quote, line end or `other` from `start` on. */
function findStop(start: usize, other: i32): usize {
  let at = start - 16;
  let found = 0;
  do {
    at += 16;
    const bytes = v128.load(at);
    const ends = v128.or(
      i8x16.eq(bytes, i8x16.splat(i8(LINE_FEED))),
      i8x16.eq(bytes, i8x16.splat(i8(RETURN))),
    );
    const others = v128.or(i8x16.eq(bytes, i8x16.splat(i8(QUOTE))), i8x16.eq(bytes, i8x16.splat(i8(other))));
    found = i8x16.bitmask(v128.or(ends, others));
  } while (found === 0);
  return at + ctz(found);
}

/** As `readRows`, for the times alone. The other cells may hold anything but quotes. */
export function readTimes(
  text: usize,
  times: usize,
  timeColumn: i32,
  delimiter: i32,
  point: i32,
  shift: i32,
): i32 {
  let at = text;
  let rows = 0;
  do {
    stop = at;
    // The next line is found from the start of this one, so that the processor can work on both at once.
    const lineEnd = findStop(at, QUOTE);
    // Comment marks and spaces come before the minus sign.
    if (i32(load<u8>(at)) < MINUS) return rows;
    for (let column = 0; column < timeColumn && at !== 0; column++) {
      const end = findStop(at, delimiter);
      at = end === at ? 0 : afterDelimiter(end, delimiter);
    }
    const end: usize = at === 0 ? 0 : scanNumber(at, point);
    const time = scannedTime(shift);
    if (end === 0 || F64.isNaN(time) || (end !== lineEnd && i32(load<u8>(end)) !== delimiter)) return rows;
    store<f64>(times + 8 * rows++, time);
    at = afterLineEnd(lineEnd);
  } while (at !== 0);
  return rows - 1;
}
