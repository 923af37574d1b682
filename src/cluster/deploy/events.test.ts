import { expect, test } from "vitest";
import { hideValuesIn } from "./events.ts";

const host = { hideValues: (text) => text.replaceAll("hunter2", "***") };

test.each(["message", "status", "fault"])("a variable's value does not leave the peer in a %s", (name) => {
  const told = { node: "door", emitted: 2, [name]: "refused hunter2" };
  expect(hideValuesIn(told, host)).toEqual({ ...told, [name]: "refused ***" });
});
