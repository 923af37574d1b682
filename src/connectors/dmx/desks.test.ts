import { expect, test } from "vitest";
import { Desks, MOST_DESKS } from "./desks.ts";

const frame = (sequence) => ({
  universe: 1,
  sequence,
  priority: 100,
  isLast: false,
  levels: Uint8Array.of(sequence),
});

test("a packet that was overtaken is dropped, but not one after a wrap or a restart", () => {
  const desks = new Desks(2_500);
  const heard = [
    [254, 0],
    [253, 1],
    [1, 2],
    [255, 3],
    [10, 4],
    [0, 900],
  ];
  const refusals = heard.map(([sequence, atMs]) => desks.hear("desk", frame(sequence), atMs));
  expect(refusals).toEqual([undefined, "out-of-order", undefined, "out-of-order", undefined, undefined]);
});

test("there is a bound on senders, and a silent one frees its place", () => {
  const desks = new Desks(2_500);
  for (let desk = 0; desk < MOST_DESKS; desk++) desks.hear(String(desk), frame(1), desk);
  expect(desks.hear("late", frame(1), 100)).toBe("too-many-senders");
  desks.forgetSilent(2_501);
  expect(desks.hear("late", frame(7), 2_501)).toBeUndefined();
  expect(desks.merged()[0]).toBe(7);
});
