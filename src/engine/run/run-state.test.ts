import { expect, test } from "vitest";
import { RunState } from "./run-state.ts";

const copyOn = (peer) => new RunState(peer, { onOwner() {}, onDecision() {} });

test("peers that have gone are forgotten, and copies still come to agree", () => {
  const [first, second] = [copyOn("a"), copyOn("b")];
  for (let restart = 0; restart < 200; restart++) {
    const state = restart % 3 === 0 ? first : second;
    state.decide("keeper", true, 0, `peer ${restart}`);
    if (restart < 198) state.decide("keeper", false, 0, `peer ${restart}`);
  }
  first.merge(second.contents());
  second.merge(first.contents());
  expect(first.digest).toBe(second.digest);
  expect(first.merge(second.contents())).toBe(false);
  expect(first.all("keeper")).toHaveLength(32 + 2);
  expect(first.all("keeper").flatMap(({ subject, value }) => (value ? subject : []))).toEqual([
    "peer 198",
    "peer 199",
  ]);
});
