import { createHash } from "node:crypto";
import type { Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { isMainThread } from "node:worker_threads";
import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import type { Share } from "../sharing.ts";
import { type ArtnetSettings, artnetSocketFor } from "./artnet-source.ts";
import { checkedPatch } from "./check-patch.ts";
import { Output, type Route } from "./output.ts";
import { artnetWire, sacnGroup, sacnWire, type Wire } from "./packets.ts";
import type { PatchParams } from "./params.ts";
import { ownSocket } from "./sockets.ts";
import type { Line } from "./universe.ts";

interface SenderParams extends PatchParams {
  readonly host: string;
  readonly port: number;
}

interface Stream {
  /** Tells it from other streams of this universe to the same address. */
  readonly kind: string;
  readonly address: string;
  readonly wire: Wire;
  bind(): Promise<Share<Socket>>;
}

async function openLine(stream: Stream, port: number, report: (trouble?: string) => void): Promise<Line> {
  const { address, wire } = stream;
  const share = await stream.bind();
  const onSent = (error: Error | null): void =>
    report(error ? `cannot send to ${address}:${port}: ${error.message}` : undefined);
  let lastSend = Promise.resolve();
  const send = (packet: Buffer): void => {
    lastSend = new Promise((resolve) =>
      share.resource.send(packet, port, address, (error) => resolve(onSent(error))),
    );
  };
  return {
    openingSends: wire.openingSends,
    send: (levels) => send(wire.packet(levels)),
    farewell: (levels) => wire.farewell(levels).map((packet) => () => send(packet)),
    takeOver: wire.takeOver,
    async close(): Promise<void> {
      await lastSend;
      await share.leave();
    },
  };
}

async function openSender(
  context: NodeContext<SenderParams>,
  isMulticast: boolean,
  streamOf: (universe: number, address: string) => Stream,
): Promise<Output> {
  const { host, port } = context.params;
  const patch = await checkedPatch(context.params);
  try {
    const receiver = isMulticast ? host : (await lookup(host, 4)).address;
    const routes = patch.universes.map((universe): Route => {
      const stream = streamOf(universe, receiver);
      const name = [stream.kind, universe, stream.address, port].join(" ");
      return { name, open: (report) => openLine(stream, port, report) };
    });
    const output = await Output.open(context, patch, routes);
    const [first, ...more] = patch.universes as [number];
    const to = more.length > 0 ? receiver : streamOf(first, receiver).address;
    context.note(
      `sending universe${more.length > 0 ? "s" : ""} ${patch.universes.join(", ")} to ${to}:${port}`,
    );
    return output;
  } catch (error) {
    throw new FaultError("output-failed", `cannot send to ${host}: ${messageOf(error)}`, { cause: error });
  }
}

/** A name-based UUID. Receivers know a source by it, so the recipe must never change. */
function cidOf(names: readonly unknown[]): Buffer {
  const cid = createHash("sha256")
    .update(JSON.stringify(["tutti sacn", ...names]))
    .digest()
    .subarray(0, 16);
  cid[6] = (cid.readUInt8(6) & 0x0f) | 0x80;
  cid[8] = (cid.readUInt8(8) & 0x3f) | 0x80;
  return cid;
}

export function openSacn(
  context: NodeContext<SenderParams & { priority: number; interface?: string; cid?: string }>,
): Promise<Output> {
  const { host, port, priority, interface: multicastInterface, cid: written } = context.params;
  // A node on a worker cannot share a stream, and two streams must not claim to be one source.
  const thread = isMainThread ? [] : [context.node];
  return openSender(context, host === "multicast", (universe, receiver) => {
    const address = receiver === "multicast" ? sacnGroup(universe) : receiver;
    const cid = written
      ? Buffer.from(written.replaceAll("-", ""), "hex")
      : cidOf([context.workflow, receiver, port, priority, ...thread]);
    return {
      kind: `sacn ${priority} ${multicastInterface} ${cid.toString("hex")}`,
      address,
      wire: sacnWire(universe, priority, cid),
      bind: () =>
        ownSocket(
          address,
          (socket) => multicastInterface && socket.setMulticastInterface(multicastInterface),
        ),
    };
  });
}

export function openArtnet(context: NodeContext<SenderParams & ArtnetSettings>): Promise<Output> {
  const { broadcast, sourcePort } = context.params;
  return openSender(context, false, (universe, address) => ({
    kind: `artnet ${broadcast} ${sourcePort}`,
    address,
    wire: artnetWire(universe),
    bind: () => artnetSocketFor(context, universe, address),
  }));
}
