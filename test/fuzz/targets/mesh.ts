import { EventEmitter } from "node:events";
import { ZodError } from "zod";
import { Registry } from "../../../src/cluster/registry/registry.ts";
import { RunLeases } from "../../../src/cluster/registry/run-leases.ts";
import { randomInteger, seededRandom } from "../../../src/core/random.ts";
import { MILLISECOND, SECOND } from "../../../src/core/time.ts";
import { Channel } from "../../../src/platform/mesh/network/channel.ts";
import { decodeMessage, encodeMessage } from "../../../src/platform/mesh/network/codec.ts";
import { checkShape } from "../../../src/platform/mesh/network/shapes.ts";
import { rows, simulatedMesh } from "../../support/simulated-mesh.ts";
import { byteMutator, inPieces, mutateValue, pick } from "../mutate.ts";
import { ODD_DATA } from "./devices.ts";

function framed(bytes) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

const MESSAGES = [
  { type: "route.ping", sentAt: 1.5e15 },
  { type: "route.data", run: 7, batch: { numbers: new Float64Array(2), values: ODD_DATA, texts: ["é"] } },
].map((message) => Buffer.from(encodeMessage(message)));
/** CBOR's heads for long and endless items, and the tags that the library gives a meaning. */
const HEADS =
  "9f bf 7f 5f 9a 9b ba 7a c2 c4 c5 d81b d81c d81d00 d833 d869 d856 d90102 d90103 d9dfff d9dffe d9dff9 c6 e0"
    .split(" ")
    .map((hex) => Buffer.from(hex, "hex"));
const mutateMessage = byteMutator(MESSAGES, HEADS);
const mutateStream = byteMutator([Buffer.concat(MESSAGES.map(framed))], HEADS);

export const meshWire = {
  make: (random) => inPieces(random() < 0.9 ? framed(mutateMessage(random)) : mutateStream(random), random),
  feed(pieces) {
    const stream = new EventEmitter();
    const channel = new Channel(stream);
    channel.listen({ onMessage() {}, onClose() {} });
    for (const data of pieces) stream.emit("data", data);
  },
  refuses: () => false,
};

const FORGERIES_PER_MESSAGE = 12;
/** Each forgery may be answered, and each answer forged, so there must be an end. */
const FORGERIES_PER_SEED = 2_000;
const PUBLICATION = {
  ...{ name: "w", version: "1", definition: { nodes: {} }, mode: "live" },
  nodes: [{ name: "a", pool: "p", behaviors: ["fine"], isKept: false }],
};

function workflowOf(random) {
  const sensor = (on) => ({ [kind]: rows(12, { start: 1.2 * SECOND, period: 60 * MILLISECOND }), on });
  const routing = pick(random, ["pinned", "pinned", "spread", "dans-ttl", "dans-basic"]);
  const isDans = routing.startsWith("dans");
  const kind = isDans || random() < 0.7 ? "live" : "recorded";
  const fusion = isDans ? { use: "same", match: "all", routing } : { use: "chain" };
  return {
    a: sensor([0]),
    b: sensor([0]),
    both: { ...fusion, from: ["a", "b"], window: 15, on: [1, 2] },
    heavy: { use: "same", from: "both", routing, on: [1, 2] },
    out: { use: "collect", from: "heavy", on: [0] },
  };
}

/** One seed is a short life of three peers, in which damaged copies come just before some of the real messages. */
export const meshMessages = {
  make: (random) => ({ seed: randomInteger(random, 1, 2 ** 40) }),
  async feed({ seed }, tally) {
    const random = seededRandom(seed);
    // Early damage often stalls the workflow, which would leave its later messages untried.
    const calmUntil = random() * 2 * SECOND;
    const handlers = new Map();
    let forgeries = 0;
    const forge = (peer, message, from) => {
      if (++forgeries > FORGERIES_PER_SEED) return;
      const forged = decodeMessage(Buffer.from(encodeMessage(mutateValue(message, random))));
      try {
        checkShape(message.type, forged);
        handlers.get(peer.id + message.type)({ ...forged, type: message.type }, from);
        tally(true);
      } catch (error) {
        if (!(error instanceof ZodError)) throw error;
        tally(false);
      }
    };
    const world = simulatedMesh(3, { seed, stabilise: false });
    for (const peer of world.peers) {
      const handle = peer.handle.bind(peer);
      peer.handle = (type, handler) => {
        handlers.set(peer.id + type, handler);
        return handle(type, (message, from) => {
          const isHarmed = world.network.clock.now() > calmUntil && random() < 0.2;
          for (let count = 0; isHarmed && count < FORGERIES_PER_MESSAGE; count++) forge(peer, message, from);
          try {
            checkShape(type, message);
            handler(message, from);
          } catch (error) {
            // A peer may pass damage on.
            if (!(error instanceof ZodError && world.network.clock.now() > calmUntil)) throw error;
          }
        });
      };
      const entry = { name: "w", serial: world.peers.indexOf(peer), version: "1", phase: "running" };
      new Registry(peer, () => {}).merge([{ ...entry, publication: PUBLICATION }]);
      new RunLeases(peer, { onOffered() {}, onEnded() {} }).offer({
        publication: PUBLICATION,
        serial: 1,
        lease: SECOND,
      });
    }
    const run = world.start(workflowOf(random));
    world.at(1.6 * SECOND, () => run.ownerOf("both")?.crash());
    await world.until(2.5 * SECOND);
  },
  refuses: () => false,
  talliesItself: true,
};
