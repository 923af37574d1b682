import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Screening } from "../../cluster/deploy/screening.ts";
import { type PeerProfile, shortfalls } from "../../cluster/directory/screening.ts";
import type { Publication } from "../../cluster/registry/entry.ts";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { ownMember } from "../../core/value-path.ts";
import { checkWorkflow, type OperatorAnswer } from "../../workflow/check.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { readNode } from "../../workflow/node.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { loadOperatorModule } from "../load-module.ts";
import type { CodeStore } from "./code-store.ts";
import { accessOf, type Grants, variablesOf } from "./grants.ts";
import type { OperatorFolders } from "./operator-folders.ts";

/** What a peer has, and lets workflows use. */
export interface Offer {
  readonly profile: PeerProfile;
  readonly grants: Grants;
  readonly operators: OperatorFolders;
  readonly code?: Pick<CodeStore, "install">;
}

class Refusal extends Error {}

type PublishedNode = Publication["nodes"][number];

/** The path of the bundle that a workflow has brought. */
async function broughtModule(use: string, code: PublishedNode["code"], offer: Offer): Promise<string> {
  const noCopy = `it offers no module with the same content as "${use}"`;
  // Release 0.1.0 stored its deployments with no code.
  if (!code || !offer.code) throw new Refusal(`${noCopy} (--operators DIR)`);
  if ("problem" in code)
    throw new Refusal(`${noCopy} (--operators DIR), and the module cannot travel. ${code.problem}`);
  if (!offer.grants.allowsCode) throw new Refusal(`${noCopy} (--operators DIR, or --allow code)`);
  const path = await offer.code.install(code.hash, code.needs);
  if (path) return path;
  throw new Refusal(
    `no peer within its reach has the code of "${use}" (start one that has, or deploy again)`,
  );
}

async function operatorFor(
  { use }: WorkflowNode,
  { module, code }: Partial<PublishedNode>,
  offer: Offer,
  findModule: ReturnType<OperatorFolders["index"]>,
): Promise<OperatorAnswer> {
  if (use === undefined) return "elsewhere";
  // A package may have a built-in's name.
  const builtIn = module === undefined && BUILT_INS.get(use);
  if (builtIn) return { operator: builtIn };
  if (module === undefined) throw new Refusal(`its Tutti has no operator "${use}"`);
  const modulePath = (await findModule(use, module)) ?? (await broughtModule(use, code, offer));
  return { operator: await loadOperatorModule(modulePath), modulePath };
}

function checkVariables(written: unknown, { env }: Grants): void {
  for (const name of variablesOf(written)) {
    if (!Object.hasOwn(env, name)) throw new Refusal(`it does not allow this (--allow env:${name})`);
  }
}

/** Works out which of a workflow's nodes this peer may run. Throws a `MistakeError` if it cannot read it at all. */
export async function screen(publication: Publication, offer: Offer): Promise<Screening> {
  const { profile, grants, operators } = offer;
  const { definition } = publication;
  const scope = { env: grants.env, resolvePath: (path: string) => resolve(path) };
  const outline = checkWorkflow(definition, { ...scope, findOperator: () => "elsewhere" });
  const published = new Map(publication.nodes.map((node) => [node.name, node]));
  const findModule = operators.index();
  const answers = new Map<string, OperatorAnswer>();
  const refusals = new Map<string, string>();
  const shortages = new Map<string, string>();
  const fitToShow = (text: string): string => hidePasswords(grants.hideValues(text));

  const admit = async (bare: WorkflowNode): Promise<OperatorAnswer> => {
    const lacking = shortfalls(profile, bare);
    if (lacking.length > 0) throw new Refusal(`it lacks ${lacking.join(" and ")}`);
    if (bare.operator || published.get(bare.name)?.isKept)
      throw new Refusal("the node stays with its program");
    const written = ownMember(ownMember(definition, "nodes"), bare.name);
    const answer = await operatorFor(bare, published.get(bare.name) ?? {}, offer, findModule);
    checkVariables(written, grants);
    const place = new Place(new Mistakes());
    const { node } = readNode(bare.name, written, place, { ...scope, findOperator: () => answer });
    place.mistakes.throwIfAny();
    for (const access of accessOf(node)) {
      const refusal = grants.refusalOf(access);
      if (refusal) throw new Refusal(refusal);
      const [, file] = /^read:(.*)/s.exec(access) ?? [];
      if (file && !existsSync(file)) shortages.set(node.name, fitToShow(`it has no file ${file}`));
    }
    return answer;
  };
  for (const node of outline.nodes) {
    try {
      answers.set(node.name, await admit(node));
    } catch (error) {
      const reason = error instanceof MistakeError ? error.diagnostics[0]?.message : messageOf(error);
      refusals.set(node.name, fitToShow(String(reason).replace(/\.$/, "")));
    }
  }
  const workflow = checkWorkflow(definition, {
    ...scope,
    findOperator: (_, node) => answers.get(node) ?? "elsewhere",
  });
  return { workflow, refusals, shortages };
}
