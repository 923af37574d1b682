import { z } from "zod";
import type { Lane, PeerId } from "../../cluster/substrate.ts";
import { messageOf } from "../../core/errors.ts";
import type { Libp2pSubstrate } from "./network/substrate.ts";

const USUAL_PATIENCE_MS = 4_000;

const ASK = z.object({
  serial: z.int(),
  to: z.string(),
  topic: z.string(),
  patienceMs: z.int().max(60_000),
  body: z.unknown(),
});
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

/** Questions and answers between peers. One that cannot be called, as on loopback, is asked through another. */
export class Rpc {
  private readonly substrate: Libp2pSubstrate;
  private readonly answerers = new Map<string, (body: unknown, from: PeerId, serial: number) => void>();
  private readonly open = new Map<number, { readonly peer: PeerId; settle(body?: unknown): void }>();
  private readonly warn: (message: string) => void;
  private serial = 0;

  constructor(substrate: Libp2pSubstrate, warn: (message: string) => void) {
    this.substrate = substrate;
    this.warn = warn;
    substrate.handle("mesh.ask", (message, from) => {
      const { serial, ...question } = ASK.parse(message);
      if (question.to === substrate.id) this.answerers.get(question.topic)?.(question.body, from, serial);
      else
        void this.put(question.to, question).then((body) =>
          substrate.send(from, { type: "mesh.answer", serial, body }, "control"),
        );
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
  async ask<Question, Answer>(
    to: PeerId,
    topic: Topic<Question, Answer>,
    body: Question,
  ): Promise<Answer | undefined> {
    const { name, patienceMs = USUAL_PATIENCE_MS } = topic;
    const answer = await this.put(this.substrate.wayTo(to) ?? to, { to, topic: name, patienceMs, body });
    return topic.answer.safeParse(answer).data;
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

  private put(peer: PeerId, question: Omit<z.infer<typeof ASK>, "serial">): Promise<unknown> {
    const serial = this.serial++;
    return new Promise((resolve) => {
      this.substrate.send(peer, { type: "mesh.ask", serial, ...question }, "control");
      const settle = (answer?: unknown): void => {
        clearTimeout(timer);
        this.open.delete(serial);
        resolve(answer);
      };
      const timer = setTimeout(settle, question.patienceMs);
      this.open.set(serial, { peer, settle });
    });
  }
}
