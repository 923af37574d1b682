import { expect, it } from "vitest";
import { folderWith, tutti } from "./support/command.ts";

it("warns once of a key that the rows lack, also when quiet, and names the near column", async () => {
  const cwd = folderWith({
    "rooms.csv": "time,room,temp\n0.5,hall,10\n1.5,attic,30\n2.5,hall,11\n",
    "flow.yaml": `nodes:
  rooms: { use: log-in, with: { path: rooms.csv }, key: Room }
  out: { use: log-out, from: rooms }`,
  });
  const { stderr } = await tutti(["run", "flow.yaml", "--quiet"], { cwd });
  expect(stderr).toMatch(/^warning: rooms: .*at "Room".*Did you mean "room"\?\n$/);
});
