// JavaScript does the rare numbers that have more digits than a double holds exactly.

export declare function readLongNumber(start: usize, end: usize): f64;

/** Gives the address after the text. */
export declare function writeLongNumber(number: f64, at: usize): usize;
