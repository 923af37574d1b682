const LONGEST_EXPRESSION = 4_096;

export interface Token {
  readonly type: "number" | "text" | "name" | "symbol" | "end";
  /** For text, what stands between the quotes. */
  readonly text: string;
  readonly offset: number;
}

export class ExpressionError extends Error {
  override readonly name = "ExpressionError";
  readonly hint: string;

  constructor(problem: string, offset: number, hint: string) {
    super(`${problem}, at character ${offset + 1} of the expression.`);
    this.hint = hint;
  }
}

const TOKEN =
  /(?<space>\s+)|(?<number>(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)|(?<name>[\p{L}_$][\p{L}\p{M}\d_$]*)|(?<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?<symbol>=>|[=!]==?|[<>]=?|&&|\|\||\?\?|\*\*|\?\.(?!\d)|[-+*/%!?:.,()[\]{}])/isuy;
/** A step of a path, so that `args.0.1` is not read as holding a fraction. */
const INDEX = /(?<symbol>\.)(?=\d)|(?<=\.)(?<number>\d+)/y;
const SPELLINGS: ReadonlyMap<string, string> = new Map([
  ["===", "=="],
  ["!==", "!="],
  ["?.", "."],
]);
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };
const HINTS: Readonly<Record<string, string>> = {
  "=": 'Compare with "==".',
  "&": 'Write "&&" or "and".',
  "|": 'Write "||" or "or".',
  "^": 'Raise to a power with "**".',
  '"': "Close the quotes.",
  "'": "Close the quotes.",
};

function unquote(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(/\\(u[\da-fA-F]{4}|.)/gs, (_, escaped: string) =>
      escaped.length > 1
        ? String.fromCharCode(Number.parseInt(escaped.slice(1), 16))
        : (ESCAPES[escaped] ?? escaped),
    );
}

export function tokenize(source: string): Token[] {
  if (source.length > LONGEST_EXPRESSION) {
    throw new ExpressionError(
      "It is too long",
      LONGEST_EXPRESSION,
      "Split it over several nodes, or write a module.",
    );
  }
  const tokens: Token[] = [];
  for (let offset = 0; offset < source.length; ) {
    TOKEN.lastIndex = INDEX.lastIndex = offset;
    const followsOperand = /[\p{L}\d_$\])]\.?$/u.test(source.slice(Math.max(0, offset - 2), offset));
    const match = (followsOperand ? INDEX.exec(source) : null) ?? TOKEN.exec(source);
    if (!match) {
      const character = String.fromCodePoint(source.codePointAt(offset) as number);
      const hint =
        HINTS[character] ?? 'Use straight quotes for text, and value["…"] for a member with an unusual name.';
      throw new ExpressionError(`Unexpected ${character}`, offset, hint);
    }
    const [type, written] = Object.entries(match.groups ?? {}).find(([, text]) => text) as [string, string];
    const text = type === "text" ? unquote(written) : (SPELLINGS.get(written) ?? written);
    if (type !== "space") tokens.push({ type: type as Token["type"], text, offset });
    offset += written.length;
  }
  return [...tokens, { type: "end", text: "", offset: source.length }];
}
