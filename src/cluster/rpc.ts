import { z } from "zod";
import { messageOf } from "../core/errors.ts";
import type { Eventually } from "../core/eventually.ts";
import { andThen, guarded } from "../core/eventually.ts";
import type { Micros } from "../core/time.ts";
import { SECOND } from "../core/time.ts";
import type { Lane, PeerId, Substrate } from "./substrate.ts";

const USUAL_PATIENCE = 4 * SECOND;

const ASK = z.object({
  serial: z.int(),
  to: z.string(),
  topic: z.string(),
  patience: z.int().max(60 * SECOND),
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
  readonly patience?: Micros;
}

export function topic<Question, Answer>(spec: Topic<Question, Answer>): Topic<Question, Answer> {
  return spec;
}

/** Questions and answers between peers. One that cannot be called, as on loopback, is asked through another. */
export class Rpc {
  private readonly substrate: Substrate;
  private readonly answerers = new Map<string, (body: unknown, from: PeerId, serial: number) => void>();
  private readonly open = new Map<number, { peer: PeerId; settle(body?: unknown): void }>();
  private readonly warn: (message: string) => void;
  private serial = 0;

  constructor(substrate: Substrate, warn: (message: string) => void) {
    this.substrate = substrate;
    this.warn = warn;
    substrate.handle("mesh.ask", (message, from) => {
      const { serial, ...question } = ASK.parse(message);
      if (question.to === substrate.id) this.answerers.get(question.topic)?.(question.body, from, serial);
      else void this.put(question.to, question).then((body) => this.answer(from, serial, body));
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
    answer: (question: Question, from: PeerId) => Eventually<Answer>,
  ): void {
    this.answerers.set(topic.name, (body, from, serial) => {
      const question = topic.question.parse(body);
      void guarded(
        () => andThen(answer(question, from), (result) => this.answer(from, serial, result, topic.lane)),
        (error) => {
          this.warn(`A question about ${topic.name} went unanswered: ${messageOf(error)}`);
          this.answer(from, serial, undefined);
        },
      );
    });
  }

  /** Gives nothing if no fit answer comes in time. */
  async ask<Question, Answer>(
    to: PeerId,
    topic: Topic<Question, Answer>,
    body: Question,
  ): Promise<Answer | undefined> {
    const { name, patience = USUAL_PATIENCE } = topic;
    const answer = await this.put(this.substrate.wayTo?.(to) ?? to, { to, topic: name, patience, body });
    return topic.answer.safeParse(answer).data;
  }

  /** The answers of the peers that gave one. */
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

  private answer(to: PeerId, serial: number, body: unknown, lane: Lane = "control"): void {
    this.substrate.send(to, { type: "mesh.answer", serial, body }, lane);
  }

  private put(peer: PeerId, question: Omit<z.infer<typeof ASK>, "serial">): Promise<unknown> {
    const { clock } = this.substrate;
    const serial = this.serial++;
    return new Promise((resolve) => {
      this.substrate.send(peer, { type: "mesh.ask", serial, ...question }, "control");
      const settle = (answer?: unknown): void => {
        cancel();
        this.open.delete(serial);
        resolve(answer);
      };
      const cancel = clock.at(clock.now() + question.patience, settle);
      this.open.set(serial, { peer, settle });
    });
  }
}
