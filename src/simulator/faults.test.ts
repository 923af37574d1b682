import { expect, test } from "vitest";
import { SECOND } from "../core/time.ts";
import { parseFault } from "./faults.ts";

const parse = (written) => parseFault(written, ["camera", "both"], 4);

test.each([
  ["crash", { kind: "crash", targets: [], start: 0 }],
  ["crash:both@5s", { kind: "crash", targets: ["both"], start: 5 * SECOND }],
  ["freeze:2@500+3s", { kind: "freeze", targets: [2], start: SECOND / 2, span: 3 * SECOND }],
  ["partition:1, camera@1s", { targets: [1, "camera"], span: Infinity }],
  ["loss:5%+2s", { amount: 0.05, start: 0, span: 2 * SECOND }],
  ["loss:0.2", { amount: 0.2 }],
  ["skew:2s", { amount: 2 * SECOND }],
])("reads %s", (written, fault) => {
  expect(parse(written)).toMatchObject(fault);
});

test.each([
  ["crahs@1s", 'Did you mean "crash"?'],
  ["constructor", "There is no such fault."],
  ["crash:bith", 'Did you mean "both"?'],
  ["crash:4", "Peers are numbered from 0 to 3."],
  ["crash@soon", '"soon" is not a duration.'],
  ["crash@1s+1s", "A crash has no end."],
  ["loss:5", "at most 100%"],
  ["loss", "at most 100%"],
  ["delay@1s", "A duration is missing."],
  ["cut:1", "Write it like cut:1,2@5s+3s."],
  ["join:1", "A join names no peer."],
])("refuses %s", (written, message) => {
  expect(() => parse(written)).toThrow(message);
});
