import { createSocket } from "node:dgram";
import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectorContext } from "../../../test/support/connector.ts";
import { TrackSender } from "./sender.ts";

test("a peer that may have been replaced does not repeat its last positions", async () => {
  const receiver = createSocket("udp4");
  await once(receiver.bind(0, "127.0.0.1"), "listening");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  let mayAct = true;
  const params = { host: "127.0.0.1", port: receiver.address().port };
  const context = { ...connectorContext(params).context, mayAct: () => mayAct, state: {} };
  const packets = vi.fn(() => [Buffer.of(1)]);
  const sender = await TrackSender.open(context, { highestId: 9, repeatMs: 100, packets });
  onTestFinished(async () => {
    await sender.close(false);
    receiver.close();
    vi.useRealTimers();
  });
  await sender.take([{ x: 1, y: 2 }], context);
  mayAct = false;
  vi.advanceTimersByTime(300);
  expect(packets).toHaveBeenCalledTimes(1);
  mayAct = true;
  vi.advanceTimersByTime(100);
  expect(packets).toHaveBeenCalledTimes(2);
});
