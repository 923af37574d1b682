import { type BigIntStats, fstatSync, statSync } from "node:fs";
import { MistakeError } from "../core/errors.ts";

interface Claim {
  readonly node: string;
  readonly use: "read" | "write";
  /** Tells a writer that it must leave the file as it is. */
  readonly onClash?: () => void;
}

/** Who reads and writes each file in this process, by what the file is and not by its name. */
const claims = new Map<string, Set<Claim>>();

export function isStandardInput(path: string): boolean {
  return path === "-" || path === "/dev/stdin";
}

/** By big integers, since the numbers that Windows gives to files do not fit a double. */
export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Throws if the file is both read and written. Returns what gives the claim up. */
export function claimFile(identity: string, file: string, claim: Claim): () => void {
  const held = claims.get(identity) ?? new Set();
  const other = [...held].find(({ use }) => use !== claim.use);
  if (other) {
    for (const { onClash } of held) onClash?.();
    const [reader, writer] = claim.use === "read" ? [claim, other] : [other, claim];
    throw new MistakeError({
      message: `Node "${writer.node}" would write over this file, which node "${reader.node}" reads.`,
      hint: `Give "${writer.node}" another \`path\`.`,
      location: { file },
    });
  }
  claims.set(identity, held.add(claim));
  return () => {
    if (held.delete(claim) && held.size === 0) claims.delete(identity);
  };
}

let standardInputReader: string | undefined;

/** Claims a file for reading. A path that cannot be opened is left for the reader to report. */
export function claimInput(path: string, node: string): () => void {
  const isStandard = isStandardInput(path);
  if (isStandard && standardInputReader !== undefined) {
    throw new MistakeError({
      message: `Nodes "${standardInputReader}" and "${node}" both read standard input.`,
      hint: "Read it in one node, and let the others take their input from that.",
    });
  }
  let stats: BigIntStats | undefined;
  try {
    stats = isStandard ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
  } catch {
    return () => {};
  }
  const release = stats.isFile() ? claimFile(identityOf(stats), path, { node, use: "read" }) : undefined;
  if (isStandard) standardInputReader = node;
  return () => {
    if (isStandard) standardInputReader = undefined;
    release?.();
  };
}
