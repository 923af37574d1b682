const TWO_32 = 2 ** 32;

function scramble(word: number): number {
  let bits = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** Mixes two safe integers into one of 52 bits. Peers must agree on it, so it may never change. */
export function mixHash(a: number, b: number): number {
  const first = scramble(scramble(a >>> 0) + Math.floor(a / TWO_32) + 0x9e3779b9);
  const second = scramble(scramble(Math.floor(a / TWO_32) ^ 0x7f4a7c15) + (a >>> 0));
  const low = scramble(scramble(first ^ b) + Math.floor(b / TWO_32) + second);
  const high = scramble(scramble(second + b) ^ Math.floor(b / TWO_32) ^ first);
  return (high >>> 12) * TWO_32 + low;
}

/** A 52-bit hash for spreading and naming things. It is no defence against an adversary. */
export function hashText(text: string): number {
  let first = 0x811c9dc5;
  let second = text.length;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    first = Math.imul(first ^ code, 0x01000193);
    second = scramble(second + code);
  }
  return mixHash(first >>> 0, second);
}
