// biome-ignore-all lint/correctness/noPrecisionLoss: these are 64-bit integers in AssemblyScript
import { writeLongNumber } from "./host";

const MINUS = 0x2d;
const POINT = 0x2e;
const ZEROS: u64 = 0x3030303030303030;
const HUNDRED_MILLION: u64 = 100000000;
/** Below this, doubles are close enough together that each millionth has its own. */
const FINE_LIMIT: f64 = 4294967296;
const MOST_EXACT: f64 = 9007199254740991;

/** The eight digits of a number below 10^8, one in each byte, the first in the lowest. */
function digitsOf(number: u64): u64 {
  const high = (number * 109951163) >> 40;
  const halves = high | ((number - high * 10000) << 32);
  const hundreds = ((halves * 10486) >> 20) & 0x0000007f0000007f;
  const pairs = hundreds | ((halves - hundreds * 100) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - tens * 10) << 8);
}

function writeUnpadded(number: u64, at: usize): usize {
  const digits = digitsOf(number);
  const zeroBits = ctz(digits | (u64(1) << 56)) & 56;
  store<u64>(at, (digits | ZEROS) >> zeroBits);
  return at + 8 - usize(zeroBits >> 3);
}

function writeWhole(number: u64, start: usize): usize {
  if (number < HUNDRED_MILLION) return writeUnpadded(number, start);
  // The quotient of doubles is quicker than that of integers, and may be one too high.
  let high = u64(i64(f64(i64(number)) / 1e8));
  high -= u64(high * HUNDRED_MILLION > number);
  const at = writeUnpadded(high, start);
  store<u64>(at, digitsOf(number - high * HUNDRED_MILLION) | ZEROS);
  return at + 8;
}

/** Below 100, the digits on both sides of the point fit one word. */
function writeSmall(millionths: u64, start: usize): usize {
  const digits = digitsOf(millionths);
  const hasTens = usize(u8(digits) !== 0);
  store<u16>(start, u16((digits | ZEROS) >> u64(8 - 8 * hasTens)));
  const at = start + 1 + hasTens;
  store<u64>(at, (digits | ZEROS) >> 8);
  store<u8>(at, POINT);
  return digits >> 16 === 0 ? at : at + 7 - usize(clz(digits) >> 3);
}

/** Writes what JavaScript's `String` would for a finite number. */
function writeNumber(number: f64, start: usize): usize {
  const size = abs(number);
  const millionths = nearest(size * 1e6);
  const isShort = size < FINE_LIMIT && millionths / 1e6 === size;
  if (!isShort && (size > MOST_EXACT || size !== floor(size))) return writeLongNumber(number, start);
  store<u8>(start, MINUS);
  const first = start + usize(number < 0);
  if (millionths < 1e8) return writeSmall(u64(i32(millionths)), first);
  const whole = i64(size);
  const at = writeWhole(whole, first);
  if (f64(whole) === size) return at;
  const digits = digitsOf(i64(millionths) - whole * 1000000);
  store<u64>(at, (digits | ZEROS) >> 8);
  store<u8>(at, POINT);
  return at + 7 - usize(clz(digits) >> 3);
}

/** Copies the text that `piece` gives the address and length of. */
function writePiece(piece: usize, at: usize): usize {
  const text = usize(load<u32>(piece));
  const length = usize(load<u32>(piece, 4));
  let done: usize = 0;
  do {
    v128.store(at + done, v128.load(text + done));
    done += 16;
  } while (done < length);
  return at + length;
}

/**
 * Writes rows of `columns` numbers, and gives the address after them. `pieces` lists the text before each number,
 * then the text that ends a row, and then the text for a number that is not finite.
 */
export function writeRows(cells: usize, rows: i32, columns: i32, pieces: usize, text: usize): usize {
  const rowEnd = pieces + 8 * columns;
  let at = text;
  let cell = cells;
  for (let row = 0; row < rows; row++) {
    for (let piece = pieces; piece < rowEnd; piece += 8) {
      const number = load<f64>(cell);
      cell += 8;
      at = writePiece(piece, at);
      at = F64.isFinite(number) ? writeNumber(number, at) : writePiece(rowEnd + 8, at);
    }
    at = writePiece(rowEnd, at);
  }
  return at;
}
