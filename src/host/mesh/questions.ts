import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import type { Lane, PeerId, Substrate } from "../../mesh/substrate.ts";

const USUAL_PATIENCE_MS = 4_000;

const ASK = z.object({ serial: z.int(), topic: z.string(), body: z.unknown() });
const ANSWER = z.object({ serial: z.int(), body: z.unknown() });

/** A kind of question that one peer can ask another. */
export interface Topic<Question, Answer> {
  readonly name: string;
  readonly question: z.ZodType<Question>;
  readonly answer: z.ZodType<Answer>;
  /** Of the answer; `control` if absent. */
  readonly lane?: Lane;
  readonly patienceMs?: number;
}

/** Questions and answers between peers. */
export class Questions {
  private readonly substrate: Substrate;
  private readonly answerers = new Map<string, (body: unknown, from: PeerId, serial: number) => void>();
  private readonly open = new Map<number, { readonly peer: PeerId; settle(body?: unknown): void }>();
  private readonly warn: (message: string) => void;
  private serial = 0;

  constructor(substrate: Substrate, warn: (message: string) => void) {
    this.substrate = substrate;
    this.warn = warn;
    substrate.handle("mesh.ask", (message, from) => {
      const { topic, body, serial } = ASK.parse(message);
      this.answerers.get(topic)?.(body, from, serial);
    });
    substrate.handle("mesh.answer", (message, from) => {
      const { serial, body } = ANSWER.parse(message);
      if (this.open.get(serial)?.peer === from) this.open.get(serial)?.settle(body);
    });
    substrate.onLinkClosed((closed) => {
      for (const { peer, settle } of this.open.values()) if (peer === closed) settle();
    });
  }

  serve<Question, Answer>(
    topic: Topic<Question, Answer>,
    answer: (question: Question, from: PeerId) => Answer | Promise<Answer>,
  ): void {
    this.answerers.set(topic.name, (body, from, serial) => {
      Promise.resolve(answer(topic.question.parse(body), from))
        .catch((error) => this.warn(`A question about ${topic.name} went unanswered: ${messageOf(error)}`))
        .then((result) =>
          this.substrate.send(from, { type: "mesh.answer", serial, body: result }, topic.lane ?? "control"),
        );
    });
  }

  /** Gives nothing if no fit answer comes in time. */
  ask<Question, Answer>(
    peer: PeerId,
    topic: Topic<Question, Answer>,
    body: Question,
  ): Promise<Answer | undefined> {
    const serial = this.serial++;
    return new Promise((resolve) => {
      const settle = (answer?: unknown): void => {
        clearTimeout(timer);
        this.open.delete(serial);
        resolve(topic.answer.safeParse(answer).data);
      };
      const timer = setTimeout(settle, topic.patienceMs ?? USUAL_PATIENCE_MS);
      this.open.set(serial, { peer, settle });
      this.substrate.send(peer, { type: "mesh.ask", serial, topic: topic.name, body }, "control");
    });
  }

  /** The answers of the members that gave one. */
  async askAll<Question, Answer>(
    peers: readonly PeerId[],
    topic: Topic<Question, Answer>,
    body: Question,
  ): Promise<Map<PeerId, Answer>> {
    const answers = await Promise.all(peers.map((peer) => this.ask(peer, topic, body)));
    return new Map(
      peers.flatMap((peer, index) => (answers[index] === undefined ? [] : [[peer, answers[index]]])),
    );
  }

  close(): void {
    for (const { settle } of this.open.values()) settle();
  }
}
