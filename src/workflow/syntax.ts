import { Composer, type CST, isScalar, Lexer, LineCounter, Parser } from "yaml";
import { type Diagnostic, type Location, MistakeError } from "../core/errors.ts";
import { LIMITS } from "./limits.ts";
import { Mistakes } from "./place.ts";

export interface Syntax {
  /** The root of the YAML library's tree. */
  readonly contents: unknown;
  locationAt(offset: number): Location;
}

const SYNTAX_HINTS: Readonly<Record<string, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'Line up the keys of one map, and put quotes around text that holds ": ".',
  TAG_RESOLVE_FAILED: 'Put quotes around text that starts with "!".',
  BAD_SCALAR_START: "Put quotes around the text.",
};
/** The library notices these only by what they break, often further on. */
const STRAY_LINES: readonly [RegExp, string, string][] = [
  [/^```/m, "This line is a code fence.", "Remove the lines that start with ```."],
  [/^[ \t]*\/\//m, "A comment cannot start with //.", 'Start it with "#", or remove it.'],
];
export const GENERAL_HINT = "Check the indentation, brackets and quotes here and just above.";
const VARIABLE_HINT = `Within { } or [ ], put quotes around a variable: "\${NAME}".`;
export const TOO_DEEP = `The workflow is nested more than ${LIMITS.nesting} deep.`;

/** The library's own search for repeated keys takes quadratic time. */
const YAML_OPTIONS = { uniqueKeys: false, schema: "core", resolveKnownTags: false };

export function tooLarge(file: string): Diagnostic {
  return {
    message: `The file is larger than the ${LIMITS.fileBytes / 2 ** 20} MB that a workflow may be.`,
    hint: "If it is a log, name it in a log-in node of a workflow.",
    location: { file, line: 1, column: 1 },
  };
}

/** Text copied from a web page is spaced with no-break spaces, which YAML takes for letters. */
function tidy(written: string): string {
  const text = written.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  return /^ *\u00a0|^ *[\w-]+:\u00a0/m.test(text) ? text.replaceAll("\u00a0", " ") : text;
}

/** Stops at runaway nesting or length, over which the library would spend many seconds and gigabytes. */
function* tokensOf(text: string, lines: LineCounter, locationAt: Syntax["locationAt"]): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (++tokens > LIMITS.tokens) {
      const message = `The workflow has more than ${LIMITS.tokens} tokens: words, marks and gaps.`;
      const hint = "Move bulky data to a file of its own.";
      throw new MistakeError({ message, hint, location: locationAt(parser.offset) });
    }
    yield* parser.next(lexeme);
    if (parser.stack.length > 2 * LIMITS.nesting) {
      throw new MistakeError({ message: TOO_DEEP, hint: "Flatten it.", location: locationAt(parser.offset) });
    }
  }
  yield* parser.end();
}

function hintFor(code: string, text: string, offset: number, { column = 1 }: Location): string {
  if (text.startsWith("${", offset - 1)) return VARIABLE_HINT;
  if (/^ *\t/.test(text.slice(offset - column + 1, offset + 1))) return "Indent with spaces, not tabs.";
  return SYNTAX_HINTS[code] ?? GENERAL_HINT;
}

/** Throws a `MistakeError` with the first break in the syntax of each line. */
export function readSyntax(written: string, file: string): Syntax {
  if (written.length > LIMITS.fileBytes) throw new MistakeError(tooLarge(file));
  if (written.includes("\0")) {
    const location = { file, line: 1, column: 1 };
    throw new MistakeError({
      message: "This is not a text file.",
      hint: "A workflow is YAML or JSON.",
      location,
    });
  }
  const text = tidy(written);
  const lines = new LineCounter();
  const locationAt = (offset: number): Location => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col };
  };
  const [document, second] = new Composer(YAML_OPTIONS).compose(
    tokensOf(text, lines, locationAt),
    true,
    text.length,
  );

  const mistakes = new Mistakes();
  const brokenLines = new Set<number | undefined>();
  const unknownTags = document?.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED") ?? [];
  // In sound YAML such a line is part of a long text, but JSON has none of those.
  const mayHoldStrays = document?.errors.length || /^\s*\{\s*["/]/.test(text);
  for (const [pattern, message, hint] of mayHoldStrays ? STRAY_LINES : []) {
    const offset = text.search(pattern);
    if (offset >= 0) throw new MistakeError({ message, hint, location: locationAt(offset) });
  }
  for (const { code, message, pos } of [...(document?.errors ?? []), ...unknownTags]) {
    const location = locationAt(pos[0]);
    if (brokenLines.has(location.line)) continue;
    brokenLines.add(location.line);
    const hint = hintFor(code, text, pos[0], location);
    mistakes.add({ message: `This is not valid YAML or JSON: ${message.slice(0, 200)}.`, hint, location });
  }
  const endsInBareMarker = isScalar(second?.contents) && /^[-\s]*$/.test(text.slice(second.range[0]));
  if (second && !endsInBareMarker) {
    const location = locationAt(second.range[0]);
    mistakes.add({
      message: "A second document starts here.",
      hint: "Keep one workflow in a file.",
      location,
    });
  }
  mistakes.throwIfAny();
  return { contents: document?.contents, locationAt };
}
