import type { ParamMistake } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord, setMember } from "../../core/value-path.ts";
import { FUNCTIONS, OPERATIONS } from "./functions.ts";
import { LIST_FUNCTIONS, type ListFunction } from "./list-functions.ts";
import { ExpressionError, type Token, tokenize } from "./tokens.ts";
import { isList, memberOf, nameType, toNumber } from "./values.ts";

const DEEPEST_NESTING = 64;
/** How many items the list functions may visit for one object. Nested ones multiply. */
const MOST_ITEMS = 1_000_000;
const FUNCTION_NAMES = [...FUNCTIONS.keys(), ...LIST_FUNCTIONS.keys()];
const RESERVED = ["true", "false", "null", "not"];

/** The part of an operator's context that an expression uses. */
export interface Surroundings {
  readonly time: Micros;
  readonly wallTime?: Micros;
  readonly key: string | undefined;
  note(message: string): void;
}

/** Never gives `undefined`: what is missing is null. */
export type Expression = (value: unknown, surroundings: Surroundings) => unknown;

const COMPARISON = 6;
const NOT = 5;
const SIGN = 10;
/** How tightly each operator holds its sides. */
const BINDING: ReadonlyMap<string, number> = new Map([
  ["?", 1],
  ...["||", "or"].map((symbol) => [symbol, 3] as const),
  ...["&&", "and"].map((symbol) => [symbol, 4] as const),
  ...["==", "!=", "<", "<=", ">", ">=", "in"].map((symbol) => [symbol, COMPARISON] as const),
  ["??", 7],
  ...["+", "-"].map((symbol) => [symbol, 8] as const),
  ...["*", "/", "%"].map((symbol) => [symbol, 9] as const),
  ["**", 11],
]);

const NAMES: ReadonlyMap<string, Expression> = new Map<string, Expression>([
  ["true", () => true],
  ["false", () => false],
  ["null", () => null],
  ["pi", () => Math.PI],
  ["value", (value) => value ?? null],
  ["time", (_, { time, wallTime }) => wallTime ?? time],
  ["key", (_, { key }) => key ?? null],
]);

/** A misspelt name would otherwise be null for ever, with no word of why. */
function bareMember(name: string): Expression {
  let noted = false;
  return (value, surroundings) => {
    const member = memberOf(value, name);
    if (member === null && !noted && !(isRecord(value) && Object.hasOwn(value, name))) {
      noted = true;
      const hint = isRecord(value)
        ? suggest(name, Object.keys(value))
        : 'Write "value" for the value itself.';
      surroundings.note(`A value has no member "${name}", which is read as null. ${hint}`);
    }
    return member;
  };
}

function combine(symbol: string, left: Expression, right: Expression): Expression {
  if (symbol === "??") return (value, around) => left(value, around) ?? right(value, around);
  if (symbol === "||" || symbol === "or")
    return (value, around) => left(value, around) || right(value, around);
  if (symbol === "&&" || symbol === "and")
    return (value, around) => left(value, around) && right(value, around);
  const operate = OPERATIONS[symbol] as (left: unknown, right: unknown) => unknown;
  return (value, around) => operate(left(value, around), right(value, around));
}

/** What `item => …` names. Evaluation never pauses or recurs, so one place serves for every object. */
interface Variable {
  readonly name: string;
  value: unknown;
}

/** A Pratt parser that builds closures as it goes. No text is ever run as code. */
class Compiler {
  private readonly tokens: readonly Token[];
  private position = 0;
  private depth = 0;
  /** Those in scope, innermost last. */
  private readonly variables: Variable[] = [];
  /** Absent until a list function is met. */
  private budget: { items: number } | undefined;

  constructor(source: string) {
    this.tokens = tokenize(source);
  }

  whole(): Expression {
    const expression = this.expression(0);
    if (this.next.type !== "end")
      this.fail("an operator", 'A member whose name has a space is value["its name"].');
    const { budget } = this;
    if (!budget) return expression;
    return (value, around) => {
      budget.items = MOST_ITEMS;
      return expression(value, around);
    };
  }

  private get next(): Token {
    return this.tokens[this.position] as Token;
  }

  private take(): Token {
    return this.tokens[this.position++] as Token;
  }

  private accept(symbol: string): boolean {
    const found = this.next.type !== "text" && this.next.text === symbol;
    if (found) this.position++;
    return found;
  }

  private expect(symbol: string): void {
    if (!this.accept(symbol)) this.fail(`"${symbol}"`, "Add it, or check the brackets before it.");
  }

  private fail(expected: string, hint: string): never {
    const { type, text, offset } = this.next;
    const found = type === "end" ? "the end" : `"${text.slice(0, 30)}"`;
    throw new ExpressionError(`Expected ${expected} but found ${found}`, offset, hint);
  }

  private expression(least: number): Expression {
    if (++this.depth > DEEPEST_NESTING) {
      throw new ExpressionError(
        `It is nested more than ${DEEPEST_NESTING} deep`,
        this.next.offset,
        "Split it over several nodes.",
      );
    }
    let left = this.prefixed();
    for (let previous = 0; ; ) {
      const { type, text: symbol, offset } = this.next;
      const binding = type === "text" ? 0 : (BINDING.get(symbol) ?? 0);
      if (binding <= least) break;
      if (binding === COMPARISON && previous === COMPARISON) {
        throw new ExpressionError("Comparisons cannot be chained", offset, "Write it like 1 < x and x < 5.");
      }
      this.position++;
      previous = binding;
      if (symbol === "?") left = this.choice(left);
      else left = combine(symbol, left, this.expression(symbol === "**" ? SIGN : binding));
    }
    this.depth--;
    return left;
  }

  private choice(condition: Expression): Expression {
    const yes = this.expression(0);
    this.expect(":");
    const no = this.expression(0);
    return (value, around) => (condition(value, around) ? yes : no)(value, around);
  }

  private prefixed(): Expression {
    const symbol = ["not", "!", "-", "+"].find((prefix) => this.accept(prefix));
    if (symbol === undefined) return this.members(this.operand());
    const operand = this.expression(symbol === "not" ? NOT : SIGN);
    if (symbol === "not" || symbol === "!") return (value, around) => !operand(value, around);
    return (value, around) => {
      const number = toNumber(operand(value, around), symbol);
      return number === null || symbol === "+" ? number : 0 - number;
    };
  }

  private members(start: Expression): Expression {
    for (let expression = start; ; ) {
      const container = expression;
      if (this.accept(".")) {
        if (this.next.type !== "name" && this.next.type !== "number")
          this.fail("a member's name", "Write it like value.x.");
        const { type, text } = this.take();
        const name = type === "number" ? Number(text) : text;
        if (this.next.text === "(") this.failCall(text);
        expression = (value, around) => memberOf(container(value, around), name);
      } else if (this.accept("[")) {
        const name = this.expression(0);
        this.expect("]");
        expression = (value, around) => memberOf(container(value, around), name(value, around));
      } else return expression;
    }
  }

  private failCall(name: string): never {
    const hint = FUNCTION_NAMES.includes(name)
      ? `Write ${name}(…) with nothing before it.`
      : suggest(name, FUNCTION_NAMES);
    throw new ExpressionError("A member cannot be called", this.next.offset, hint);
  }

  private operand(): Expression {
    if (this.accept("(")) {
      const inner = this.expression(0);
      this.expect(")");
      return inner;
    }
    if (this.accept("[")) {
      const items = this.sequence("]", () => this.expression(0));
      return (value, around) => items.map((item) => item(value, around));
    }
    if (this.accept("{")) return this.record();
    const { type, text } = this.next;
    if (type === "symbol" || type === "end" || (type === "name" && BINDING.has(text))) {
      this.fail("a value", "Write a number, text in quotes or a member's name.");
    }
    const token = this.take();
    if (type === "name") return this.accept("(") ? this.call(token) : this.named(text);
    const constant = type === "number" ? toNumber(text, text) : text;
    return () => constant;
  }

  private sequence<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closer)) {
      items.push(item());
      if (this.accept(",")) continue;
      this.expect(closer);
      break;
    }
    return items;
  }

  private record(): Expression {
    const members = this.sequence("}", (): [string, Expression] => {
      if (this.next.type === "symbol" || this.next.type === "end")
        this.fail("a member's name", "Write it like { x: 1 }.");
      const { type, text } = this.take();
      if (type === "name" && this.next.text !== ":") return [text, this.named(text)];
      this.expect(":");
      return [text, this.expression(0)];
    });
    return (value, around) => {
      const record: Record<string, unknown> = {};
      for (const [name, member] of members) setMember(record, name, member(value, around));
      return record;
    };
  }

  private named(name: string): Expression {
    const variable = this.variables.findLast((each) => each.name === name);
    return variable ? () => variable.value : (NAMES.get(name) ?? bareMember(name));
  }

  /** Reads `item =>` or `(item, index) =>`. */
  private arrow(hint: string): Variable[] {
    const variable = (): Variable => {
      const { type, text } = this.next;
      if (type !== "name" || BINDING.has(text) || RESERVED.includes(text))
        this.fail("a name for each item", hint);
      return { name: this.take().text, value: null };
    };
    const hasBrackets = this.accept("(");
    const variables = [variable()];
    if (hasBrackets && this.accept(",")) variables.push(variable());
    if (hasBrackets && !this.accept(")")) this.fail('")"', hint);
    if (!this.accept("=>")) this.fail('"=>"', hint);
    return variables;
  }

  private listCall(name: string, compute: ListFunction): Expression {
    const hint = `Write it like ${name}(people, p => p.x).`;
    const list = this.expression(0);
    if (!this.accept(",")) this.fail('","', hint);
    const variables = this.arrow(hint);
    const [item, index] = variables as [Variable, Variable?];
    this.variables.push(...variables);
    const body = this.expression(0);
    this.variables.length -= variables.length;
    this.accept(",");
    this.expect(")");
    this.budget ??= { items: MOST_ITEMS };
    const { budget } = this;
    return (value, around) => {
      const items = list(value, around);
      if (items === null) return null;
      if (!isList(items)) throw new Error(`"${name}" takes a list, but got ${nameType(items)}`);
      budget.items -= items.length;
      if (budget.items < 0)
        throw new Error(
          `"${name}" would pass the limit of ${MOST_ITEMS.toLocaleString("en")} items for one object`,
        );
      const result = compute(Array.from(items), (_, position) => {
        item.value = memberOf(items, position);
        if (index) index.value = position;
        return body(value, around);
      });
      // An item may be a frame, which should not be kept.
      item.value = null;
      return result;
    };
  }

  private call({ text: name, offset }: Token): Expression {
    const overList = LIST_FUNCTIONS.get(name);
    if (overList) return this.listCall(name, overList);
    const target = FUNCTIONS.get(name);
    if (!target)
      throw new ExpressionError(`Unknown function "${name}"`, offset, suggest(name, FUNCTION_NAMES));
    const args = this.sequence(")", () => this.expression(0));
    const { least, most } = target;
    if (args.length < least || args.length > most) {
      const count = least === most ? least : `${least} or ${most === Infinity ? "more" : most}`;
      throw new ExpressionError(`"${name}" is given ${args.length} arguments`, offset, `Give it ${count}.`);
    }
    return (value, around) => target.call(args.map((arg) => arg(value, around)));
  }
}

/** Throws an `ExpressionError` for a mistake in the text. */
export function compileExpression(source: string): Expression {
  return new Compiler(source).whole();
}

/** For an operator's `check`. */
export function checkExpression(source: string, param: string): ParamMistake[] {
  try {
    compileExpression(source);
    return [];
  } catch (error) {
    if (error instanceof ExpressionError) return [{ param, message: error.message, hint: error.hint }];
    throw error;
  }
}
