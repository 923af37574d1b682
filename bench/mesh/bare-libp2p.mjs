// Frames over one stream of libp2p as it comes, with TCP, Noise and yamux: node bare-libp2p.mjs source|sink PORT.
// The sink only counts bytes: it does not put frames together.
import { once } from "node:events";
import { noise } from "@libp2p/noise";
import { tcp } from "@libp2p/tcp";
import { yamux } from "@libp2p/yamux";
import { multiaddr } from "@multiformats/multiaddr";
import { createLibp2p } from "libp2p";
import { FRAME, receive, report, sendOnRequest } from "./traffic.mjs";

Promise.withResolvers ??= () => {
  const parts = {};
  return { promise: new Promise((resolve, reject) => Object.assign(parts, { resolve, reject })), ...parts };
};

const [role, port] = process.argv.slice(2);
const address = `/ip4/127.0.0.1/tcp/${port}`;
const node = await createLibp2p({
  addresses: { listen: role === "sink" ? [address] : [] },
  transports: [tcp()],
  connectionEncrypters: [noise()],
  streamMuxers: [yamux()],
  connectionMonitor: { enabled: false },
});

if (role === "sink") {
  await node.handle("/frames", (stream) => {
    let [header, left] = [undefined, 0];
    stream.addEventListener("message", ({ data }) => {
      // Each frame's header is written by itself, and so starts a chunk.
      if (left === 0)
        [header, left] = [
          new Float64Array(Uint8Array.from(data.subarray(0, 24)).buffer),
          24 + FRAME.data.length,
        ];
      left -= data.byteLength;
      if (left === 0) receive({ index: header[0], count: header[1], sentAt: header[2] });
    });
  });
} else {
  const stream = await node.dialProtocol(multiaddr(address), "/frames");
  void sendOnRequest(async ({ index, count, sentAt, data }) => {
    stream.send(new Uint8Array(Float64Array.of(index, count, sentAt).buffer));
    stream.send(data);
    if (stream.writeBufferLength > 0) await once(stream, "idle");
  });
}
report({ isReady: true });
