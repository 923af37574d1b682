import { z } from "zod";
import type { Publication, TravellingCode } from "../../cluster/registry/entry.ts";
import { CODE_HASH } from "../../cluster/registry/entry.ts";
import { type Rpc, topic } from "../../cluster/rpc.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { SECOND } from "../../core/time.ts";
import { packModule } from "../modules/pack-module.ts";
import { sha256 } from "../sha256.ts";

const LARGEST_CODE_MB = 32;

const HAS_CODE = topic({ name: "who has a module", question: CODE_HASH, answer: z.boolean() });
const CODE = topic({
  name: "a module",
  question: CODE_HASH,
  answer: z.string().max(LARGEST_CODE_MB * 2 ** 20),
  lane: "data",
  patience: 60 * SECOND,
});

export function codeHashesOf({ nodes }: Publication): string[] {
  return nodes.flatMap(({ code }) => (code && "hash" in code ? code.hash : []));
}

/** The bundled modules that this process holds, by hash. It gives them to any peer, and never runs them. */
export class CodeExchange {
  readonly held = new Map<string, string>();
  private readonly rpc: Rpc;
  private readonly linked: () => PeerId[];
  private readonly fetching = new Map<string, Promise<string | undefined>>();

  /** `linked` has visitors too, since at first only `tutti deploy` has the code. */
  constructor(rpc: Rpc, linked: () => PeerId[]) {
    this.rpc = rpc;
    this.linked = linked;
    rpc.serve(HAS_CODE, (hash) => this.held.has(hash));
    rpc.serve(CODE, (hash) => this.held.get(hash) ?? "");
  }

  /** A module that cannot be bundled is no mistake, because peers may have copies of their own. */
  async pack(path: string): Promise<TravellingCode> {
    try {
      const { code, needs } = await packModule(path);
      if (code.length > LARGEST_CODE_MB * 2 ** 20)
        return { problem: `With its imports it is over ${LARGEST_CODE_MB} MB.` };
      const hash = sha256(code);
      this.held.set(hash, code);
      return { hash, needs: [...needs] };
    } catch (error) {
      return {
        problem: (error instanceof MistakeError && error.diagnostics[0]?.message) || messageOf(error),
      };
    }
  }

  /** Gives nothing if no linked peer has it. */
  async fetch(hash: string): Promise<string | undefined> {
    if (this.held.has(hash)) return this.held.get(hash);
    const fetching = this.fetching.get(hash) ?? this.download(hash).finally(() => this.fetching.delete(hash));
    this.fetching.set(hash, fetching);
    return fetching;
  }

  /** Holders are tried as they answer, so that a frozen peer delays nothing. */
  private async download(hash: string): Promise<string | undefined> {
    const answers = new Map(
      this.linked().map((peer) => [peer, this.rpc.ask(peer, HAS_CODE, hash).then((has) => ({ peer, has }))]),
    );
    while (answers.size > 0) {
      const { peer, has } = await Promise.race(answers.values());
      answers.delete(peer);
      const code = has ? await this.rpc.ask(peer, CODE, hash) : undefined;
      if (code === undefined || sha256(code) !== hash) continue;
      this.held.set(hash, code);
      return code;
    }
    return undefined;
  }
}
