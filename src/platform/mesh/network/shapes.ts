import { z } from "zod";

const time = z.number();
const count = z.int().nonnegative();
const timed = { time, key: z.string().optional() };

const member = z.object({
  id: z.string(),
  tags: z.array(z.string()),
  joinedAt: time,
  activeFrom: time,
  renewedAt: time,
  age: time,
});
const exchange = z.object({
  sentAt: time,
  echo: time.optional(),
  pools: z.array(z.object({ name: z.string(), records: z.array(member) })),
});
const probe = z.object({ sentAt: time });

/**
 * The directory and DANS trust their messages, since a simulation sends them by the million. All other
 * handlers check their own.
 */
const SHAPES = new Map<string, z.ZodType>([
  ["directory.ask", exchange],
  ["directory.tell", exchange],
  ["dans.probe", probe],
  ["dans.echo", probe],
  ["dans.claim", z.object({ serial: count, stay: z.boolean() })],
  [
    "dans.marker",
    z.object({
      ...timed,
      route: z.string(),
      input: count,
      serial: count,
      injectedAt: time,
      sentAt: time,
      candidates: z.array(z.number()).optional(),
      stay: z.boolean(),
    }),
  ],
  [
    "dans.object",
    z.object({
      route: z.string(),
      serial: count,
      object: z.object({ header: z.object(timed) }),
      midway: time,
    }),
  ],
]);

/** Throws at a message from the wire that its handler could not take. */
export function checkShape(type: string, message: unknown): void {
  SHAPES.get(type)?.parse(message);
}
