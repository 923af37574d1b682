import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import { setMember } from "../../core/value-path.ts";
import { checkExpression, compileExpression } from "../expression/compile.ts";
import { type Reader, readerFor } from "./input.ts";

const LANGUAGE = "See [Expressions](expressions.md) for the language.";

function recordReader(paths: readonly string[]): Reader {
  const readers = paths.map((path) => [path, readerFor(path)] as const);
  return (value, context) => {
    const record: Record<string, unknown> = {};
    for (const [path, read] of readers) {
      const member = read(value, context);
      if (member === undefined) return undefined;
      setMember(record, path, member);
    }
    return record;
  };
}

export const pick = defineOperator({
  name: "pick",
  summary: "Takes one member of the value, or a few.",
  description:
    "A path that leads through null, or past the end of a list, gives null. An object that lacks the member is dropped and reported.",
  example: { path: "blobs.0.x" },
  params: {
    path: { type: "string", summary: "The member to emit, such as `temperature` or `args.0`." },
    fields: {
      type: "list",
      of: { type: "string" },
      summary: "In place of `path`: the members to keep, as a record.",
    },
  },
  stateless: true,
  check: ({ path, fields }) =>
    (path === undefined) === (fields === undefined)
      ? [
          {
            param: "path",
            message: 'A pick takes exactly one of "path" and "fields".',
            hint: "Write it like { path: args.0 }.",
          },
        ]
      : [],
  open: ({ params }) => (params.fields ? recordReader(params.fields) : readerFor(params.path)),
  process: (value, context) => context.resource(value, context),
});

export const map = defineOperator({
  name: "map",
  summary: "Replaces each value with the result of an expression.",
  description: LANGUAGE,
  example: { expression: "{ speed: hypot(x, y), fast: hypot(x, y) > 2 }" },
  params: { expression: { type: "string", required: true, summary: "Gives the new value." } },
  stateless: true,
  check: ({ expression }) => checkExpression(expression, "expression"),
  open: ({ params }) => compileExpression(params.expression),
  process: (value, context) => context.resource(value, context),
});

export const filter = defineOperator({
  name: "filter",
  summary: "Passes only the objects for which an expression holds.",
  description: LANGUAGE,
  example: { expression: "temperature > 25 and room != 'attic'" },
  params: { expression: { type: "string", required: true, summary: "Must hold for an object to pass." } },
  output: "input",
  stateless: true,
  check: ({ expression }) => checkExpression(expression, "expression"),
  open: ({ params }) => compileExpression(params.expression),
  process: (value, context) => (context.resource(value, context) ? value : undefined),
});

function checkRoute(port: string, expression: string): ParamMistake[] {
  const param = `routes.${port}`;
  if (/^\p{L}[^.]*$/u.test(port) && port !== MAIN_PORT && port !== UNMATCHED_PORT)
    return checkExpression(expression, param);
  const hint = `A name starts with a letter, has no dot, and is not "${MAIN_PORT}" or "${UNMATCHED_PORT}".`;
  return [{ param, message: `"${port}" cannot be the name of a route.`, hint }];
}

export const route = defineOperator({
  name: "route",
  summary: "Sends each object to the first named port whose expression holds.",
  description: `Other nodes read a port as \`from: node.port\`. Objects that fit no route leave by the main port. ${LANGUAGE}`,
  example: { routes: { hot: "value > 25", cold: "value < 15" } },
  params: {
    routes: {
      type: "map",
      of: { type: "string" },
      required: true,
      summary: "An expression for each port, tried in order.",
    },
    all: {
      type: "boolean",
      default: false,
      adjustable: true,
      summary: "Sends to every port that fits, not just the first.",
    },
  },
  output: "input",
  ports: ({ routes }) => Object.fromEntries(Object.keys(routes).map((port) => [port, "input"])),
  stateless: true,
  check: ({ routes }) => Object.entries(routes).flatMap(([port, expression]) => checkRoute(port, expression)),
  open: ({ params }) =>
    Object.entries(params.routes).map(([port, expression]) => ({
      port,
      fits: compileExpression(expression),
    })),
  process(value, context) {
    let routed = false;
    for (const { port, fits } of context.resource) {
      if (!fits(value, context)) continue;
      routed = true;
      context.emit(value, port);
      if (!context.params.all) break;
    }
    return routed ? undefined : value;
  },
});
