import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectorContext } from "../../../test/support/connector.ts";
import { WireWriter } from "./writer.ts";

test("a peer that may have been replaced sends nothing again until its lease is back", async () => {
  let mayAct = true;
  const params = { resend: true, write: "json", delimiter: "\n" };
  const context = { ...connectorContext(params).context, live: true, mayAct: () => mayAct };
  const wires = [];
  const address = {
    key: undefined,
    async connect(opened) {
      wires.push(opened);
      return () => {};
    },
  };
  const connect = () => wires[0].add({ name: "device", stream: new PassThrough(), close: async () => {} });
  const writer = await WireWriter.open(address, context);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  connect();
  await writer.send(1, undefined);

  mayAct = false;
  const write = vi.spyOn(PassThrough.prototype, "write");
  onTestFinished(() => write.mockRestore());
  connect();
  vi.advanceTimersByTime(1_000);
  expect(write).not.toHaveBeenCalled();
  mayAct = true;
  vi.advanceTimersByTime(100);
  expect(write.mock.calls.map(([bytes]) => String(bytes))).toEqual(["1\n"]);
  await writer.close();
});
