import { contains, isList, memberOf, numberFrom, same, toNumber, toText } from "./values.ts";

export interface ExpressionFunction {
  readonly least: number;
  readonly most: number;
  call(args: readonly unknown[]): unknown;
}

type Operation = (left: unknown, right: unknown) => unknown;

function finite(number: number): number | null {
  return Number.isFinite(number) ? number : null;
}

function numeric(
  name: string,
  least: number,
  most: number,
  compute: (...args: number[]) => number,
): [string, ExpressionFunction] {
  const call = (args: readonly unknown[]): unknown => {
    const numbers = args.map((arg) => toNumber(arg, name));
    return numbers.includes(null) ? null : finite(compute(...(numbers as number[])));
  };
  return [name, { least, most, call }];
}

/** Takes numbers and lists of them alike, and passes over nulls. */
function summary(name: string, compute: (numbers: number[]) => number): [string, ExpressionFunction] {
  const call = (args: readonly unknown[]): unknown => {
    // Loops, because `flatMap` would cost more than all the rest of a typical expression.
    const numbers: number[] = [];
    for (const arg of args) {
      const items = isList(arg) ? arg : [arg];
      for (let index = 0; index < items.length; index++) {
        const number = toNumber(items[index], name);
        if (number !== null) numbers.push(number);
      }
    }
    return numbers.length === 0 ? null : finite(compute(numbers));
  };
  return [name, { least: 1, most: Infinity, call }];
}

function textual(
  name: string,
  count: number,
  compute: (text: string, other: string) => unknown,
): [string, ExpressionFunction] {
  const call = (args: readonly unknown[]): unknown =>
    args.includes(null) ? null : compute(...(args.map(toText) as [string, string]));
  return [name, { least: count, most: count, call }];
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function round(number: number, digits = 0): number {
  const factor = Number(`1e${Math.trunc(digits)}`);
  return Math.round(number * factor) / factor;
}

const OF_ONE_NUMBER = [
  "abs",
  "sign",
  "floor",
  "ceil",
  "sqrt",
  "exp",
  "log",
  "log10",
  "sin",
  "cos",
  "tan",
  "asin",
  "acos",
  "atan",
] as const;

export const FUNCTIONS: ReadonlyMap<string, ExpressionFunction> = new Map([
  ...OF_ONE_NUMBER.map((name) => numeric(name, 1, 1, Math[name])),
  numeric("atan2", 2, 2, Math.atan2),
  numeric("round", 1, 2, round),
  numeric("clamp", 3, 3, (number, least, most) => Math.min(Math.max(number, least), most)),
  summary("min", (numbers) => numbers.reduce((a, b) => Math.min(a, b))),
  summary("max", (numbers) => numbers.reduce((a, b) => Math.max(a, b))),
  summary("sum", sum),
  summary("mean", (numbers) => sum(numbers) / numbers.length),
  summary("hypot", (numbers) => Math.sqrt(sum(numbers.map((number) => number * number)))),
  textual("text", 1, (text) => text),
  textual("lower", 1, (text) => text.toLowerCase()),
  textual("upper", 1, (text) => text.toUpperCase()),
  textual("trim", 1, (text) => text.trim()),
  textual("startsWith", 2, (text, start) => text.startsWith(start)),
  textual("endsWith", 2, (text, end) => text.endsWith(end)),
  textual("split", 2, (text, separator) => text.split(separator)),
  ["number", { least: 1, most: 1, call: ([value]) => numberFrom(value) ?? null }],
  ["length", { least: 1, most: 1, call: ([value]) => memberOf(value, "length") }],
]);

function arithmetic(symbol: string, compute: (left: number, right: number) => number): Operation {
  return (left, right) => {
    const [a, b] = [toNumber(left, symbol), toNumber(right, symbol)];
    return a === null || b === null ? null : finite(compute(a, b));
  };
}

function ordering(
  symbol: string,
  holds: <T extends number | string>(left: T, right: T) => boolean,
): Operation {
  return (left, right) => {
    if (typeof left === "string" && typeof right === "string") return holds(left, right);
    const [a, b] = [toNumber(left, symbol), toNumber(right, symbol)];
    return a !== null && b !== null && holds(a, b);
  };
}

const add = arithmetic("+", (a, b) => a + b);

function addOrJoin(left: unknown, right: unknown): unknown {
  if (typeof left !== "string" && typeof right !== "string") return add(left, right);
  return left === null || right === null ? null : toText(left) + toText(right);
}

/** The operators that always need both of their sides. */
export const OPERATIONS: Readonly<Record<string, Operation>> = {
  "==": (left, right) => same(left, right),
  "!=": (left, right) => !same(left, right),
  "<": ordering("<", (a, b) => a < b),
  "<=": ordering("<=", (a, b) => a <= b),
  ">": ordering(">", (a, b) => a > b),
  ">=": ordering(">=", (a, b) => a >= b),
  in: (item, container) => contains(container, item),
  "+": addOrJoin,
  "-": arithmetic("-", (a, b) => a - b),
  "*": arithmetic("*", (a, b) => a * b),
  "/": arithmetic("/", (a, b) => a / b),
  "%": arithmetic("%", (a, b) => a % b),
  "**": arithmetic("**", (a, b) => a ** b),
};
