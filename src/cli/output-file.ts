import { accessSync, type BigIntStats, constants, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { identityOf } from "../connectors/file-claims.ts";
import { FaultError, MistakeError, messageOf } from "../core/errors.ts";
import type { Workflow } from "../workflow/graph.ts";

function factsOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

function filesOf({ nodes }: Workflow): string[] {
  return nodes.flatMap(({ operator, behaviors, modulePath, location }) => {
    const grants = behaviors.flatMap(({ params }) => operator?.access?.(params) ?? []);
    const paths = grants.map((grant) => /^(?:read|write):(.+)/s.exec(grant)?.[1]);
    return [...paths, modulePath, location?.file].filter((path) => path !== undefined);
  });
}

function isOneOf(file: string, others: readonly string[]): boolean {
  const facts = factsOf(file);
  if (!facts) return others.some((other) => resolve(other) === resolve(file));
  // Writing does not destroy a pipe or a device.
  if (!facts.isFile()) return false;
  return others.map(factsOf).some((other) => other && identityOf(other) === identityOf(facts));
}

/**
 * Refuses the file of a flag before the work begins, if it cannot be written, or if it belongs to the workflow or
 * is among the command's `others`.
 */
export function checkOutputFile(
  flag: string,
  file: string,
  workflow: Workflow,
  others: readonly string[] = [],
): void {
  const refusal = (message: string): MistakeError =>
    new MistakeError({ message, hint: `Give ${flag} another file.`, location: { file } });
  if (file === "-") throw refusal(`${flag} takes a file, and does not read "-" as standard output.`);
  const facts = factsOf(file);
  if (facts?.isDirectory()) throw refusal(`${flag} cannot write this file: it is a folder.`);
  if (isOneOf(file, [...filesOf(workflow), ...others]))
    throw refusal(`${flag} would write over this file, which is in use.`);
  try {
    accessSync(facts ? file : dirname(resolve(file)), constants.W_OK);
  } catch (error) {
    throw refusal(`${flag} cannot write this file: ${messageOf(error)}`);
  }
}

export function writeOutputFile(file: string, text: string): void {
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new FaultError("output-failed", `Writing ${file} failed: ${messageOf(error)}`);
  }
}
