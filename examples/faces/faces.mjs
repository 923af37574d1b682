// Turns BlazeFace's raw outputs into faces, as fractions of the frame.

const LEAST_SCORE = 0.6;
/** Guesses that overlap by more than this are of one face. */
const SAME_FACE = 0.3;
/** The model makes several guesses at each cell of two grids. Their outputs are told apart by length. */
const GRIDS = [
  { cells: 16, guessesPerCell: 2 },
  { cells: 8, guessesPerCell: 6 },
];
/** A box, then six points on the face. */
const NUMBERS_PER_GUESS = 16;

function* guessesIn(outputs, inputSide) {
  for (const { cells, guessesPerCell } of GRIDS) {
    const count = cells * cells * guessesPerCell;
    const [logits, boxes] = [count, count * NUMBERS_PER_GUESS].map(
      (length) => Object.values(outputs).find(({ data }) => data.length === length).data,
    );
    for (let guess = 0; guess < count; guess++) {
      const score = 1 / (1 + Math.exp(-logits[guess]));
      if (score < LEAST_SCORE) continue;
      const cell = Math.floor(guess / guessesPerCell);
      const [dx, dy, width, height] = boxes
        .subarray(guess * NUMBERS_PER_GUESS)
        .map((pixels) => pixels / inputSide);
      const [x, y] = [((cell % cells) + 0.5) / cells + dx, (Math.floor(cell / cells) + 0.5) / cells + dy];
      yield { score, x, y, width, height };
    }
  }
}

function overlap(a, b) {
  const shared = (centre, side) =>
    Math.max(0, Math.min(a[side], b[side], (a[side] + b[side]) / 2 - Math.abs(a[centre] - b[centre])));
  const both = shared("x", "width") * shared("y", "height");
  return both / (a.width * a.height + b.width * b.height - both);
}

export default function findFaces({ outputs, view }) {
  const kept = [];
  for (const guess of [...guessesIn(outputs, view.columns)].sort((a, b) => b.score - a.score)) {
    if (kept.every((face) => overlap(face, guess) <= SAME_FACE)) kept.push(guess);
  }
  const faces = kept.map((face) => {
    const [x, y] = [view.left + face.x * view.width, view.top + face.y * view.height];
    const [width, height] = [face.width * view.width, face.height * view.height];
    const box = { left: x - width / 2, top: y - height / 2, width, height };
    return { x, y, score: face.score, label: `face ${face.score.toFixed(2)}`, box };
  });
  return { faces };
}
