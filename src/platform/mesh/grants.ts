import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { MistakeError } from "../../core/errors.ts";
import { HIDDEN } from "../../core/redact.ts";
import { ownMember } from "../../core/value-path.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { type Environment, variablesIn } from "../../workflow/variables.ts";
import { realPathOf, stepsWithin } from "../paths.ts";

const FORMS = "read:DIR, write:DIR, net:HOST:PORT, device:NAME, exec:PATH, env:NAME or code";
const WELL_FORMED = /^(?:code|(?:read|write|device|exec):.+|net:.+:(?:\d{1,5}|\*)|env:[A-Za-z_]\w*)$/s;
/** Shorter values, such as a port's digit, would garble messages and hide little. */
const SHORTEST_HIDDEN = 3;

function findProgram(name: string): string {
  const folders = /[/\\]/.test(name) ? [] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find((path) => existsSync(path)) ?? resolve(name);
}

/** Gives each thing one spelling. */
function parse(grant: string): { kind: string; target: string } {
  const kind = grant.slice(0, Math.max(0, grant.indexOf(":")));
  const written = grant.slice(kind.length + 1);
  if (kind === "read" || kind === "write") return { kind, target: realPathOf(resolve(written)) };
  if (kind === "exec") return { kind, target: realPathOf(findProgram(written)) };
  if (kind !== "net") return { kind, target: written };
  return {
    kind,
    target: written
      .toLowerCase()
      .replace(/[[\]]/g, "")
      .replace(/^localhost:/, "127.0.0.1:"),
  };
}

export function checkGrant(grant: string): void {
  if (!WELL_FORMED.test(grant))
    throw new MistakeError({ message: `"${grant}" is not a grant.`, hint: `Write ${FORMS}.` });
  if (grant.toUpperCase() === "ENV:TUTTI_KEY")
    throw new MistakeError({ message: "No workflow may read TUTTI_KEY.", hint: "Remove this grant." });
}

/** What a node touches outside the process, under any of its behaviors. */
export function accessOf({ operator, behaviors }: WorkflowNode): string[] {
  return behaviors.flatMap(({ params }) => operator?.access?.(params).map(String) ?? []);
}

/** The variables that a node, as written, reads on its peer. */
export function variablesOf(written: unknown): string[] {
  return variablesIn([ownMember(written, "with"), ownMember(written, "behaviors")]);
}

interface Reserved {
  /** No workflow may read or write these. */
  readonly secret: readonly string[];
  readonly readOnly: readonly string[];
}

/** What a peer's owner lets workflows touch. Paths start from the working folder. */
export class Grants {
  /** The only variables that `${NAME}` can read. */
  readonly env: Environment;
  /** Whether it runs the modules that workflows bring. No operator can ask for this as an access. */
  readonly allowsCode: boolean;
  private readonly granted: readonly ReturnType<typeof parse>[];
  private readonly reserved: Reserved;

  constructor(allow: readonly string[], reserved: Reserved) {
    for (const grant of allow) checkGrant(grant);
    this.allowsCode = allow.includes("code");
    this.granted = allow.filter((grant) => grant !== "code").map(parse);
    // The key in the environment is a secret even where this process joins no mesh.
    this.reserved = { ...reserved, secret: [reserved.secret, process.env.TUTTI_KEY || []].flat() };
    const names = this.granted.filter(({ kind }) => kind === "env").map(({ target }) => target);
    this.env = Object.fromEntries(names.map((name) => [name, process.env[name]]));
  }

  /** Why an operator may not have this access, if it may not. */
  refusalOf(access: string): string | undefined {
    const { kind, target } = parse(access);
    const isFile = kind === "read" || kind === "write";
    const reserved = [...this.reserved.secret, ...(kind === "write" ? this.reserved.readOnly : [])];
    if (isFile && reserved.some((path) => stepsWithin(realPathOf(resolve(path)), target)))
      return `no workflow may ${kind} ${target}, which belongs to the peer itself`;
    const covers = (granted: string): boolean =>
      isFile
        ? stepsWithin(granted, target) !== undefined
        : granted === target || (kind === "net" && granted === target.replace(/\d+$/, "*"));
    if (this.granted.some((grant) => grant.kind === kind && covers(grant.target))) return undefined;
    return `it does not allow this (--allow ${isFile ? `${kind}:${target}` : access})`;
  }

  /** For text that leaves this peer. */
  hideValues(text: string): string {
    return Object.values(this.env).reduce<string>(
      (hidden, value = "") => (value.length < SHORTEST_HIDDEN ? hidden : hidden.replaceAll(value, HIDDEN)),
      text,
    );
  }
}
