import { ZodError } from "zod";
import { LIVE_STATES, SAVED_STATES } from "../../../src/cluster/checkpoint/saved-states.ts";
import { MeshClient } from "../../../src/cluster/deploy/client.ts";
import { END_RUN, REPORT, SCREEN, SYNC, TIME } from "../../../src/cluster/deploy/topics.ts";
import { Registry } from "../../../src/cluster/registry/registry.ts";
import { Rpc } from "../../../src/cluster/rpc.ts";
import { SAMPLES } from "../../../src/cluster/run/remote-samples.ts";
import { hashText } from "../../../src/core/hash.ts";
import { randomInteger, seededRandom } from "../../../src/core/random.ts";
import { SECOND } from "../../../src/core/time.ts";
import { CodeExchange } from "../../../src/platform/mesh/code-exchange.ts";
import { Grants } from "../../../src/platform/mesh/grants.ts";
import { Member } from "../../../src/platform/mesh/member.ts";
import { splitAddress } from "../../../src/platform/mesh/network/address.ts";
import { decodeMessage, encodeMessage } from "../../../src/platform/mesh/network/codec.ts";
import { Membership } from "../../../src/platform/mesh/network/membership.ts";
import { Remote } from "../../../src/platform/mesh/network/remote.ts";
import { OperatorFolders } from "../../../src/platform/mesh/operator-folders.ts";
import { screen } from "../../../src/platform/mesh/screen.ts";
import { SimulatedNetwork } from "../../../src/simulator/network.ts";
import { lan } from "../../../src/simulator/topology.ts";
import { mutateValue, pick } from "../mutate.ts";

const publication = {
  ...{ name: "w", version: "1", mode: "live", adapts: true },
  definition: { nodes: { a: { use: "timer" }, b: { use: "./b.js", from: "a" } } },
  nodes: [
    { name: "a", pool: "p", behaviors: [], isKept: false },
    { name: "b", pool: "q", behaviors: ["x"], rules: [{ delay: { fixed: 1 } }], planned: "x", isKept: false },
  ],
};
export const ENTRY = { name: "w", serial: 1, version: "1", phase: "running", publication };

const SELF = "self";
const OTHER = "other";
const ask = ({ name }, body, to = SELF) => ({
  type: "mesh.ask",
  serial: 1,
  to,
  topic: name,
  patience: 9,
  body,
});
const card = (id) => ({ id, isMember: true, addresses: ["127.0.0.1:1", "[::1]:2"], isSettled: true });

const QUESTIONS = [
  ...[ask(TIME, null), ask(TIME, null, OTHER), ask(REPORT, null), ask(END_RUN, "1")],
  ...[LIVE_STATES, SAVED_STATES].map((topic) => ask(topic, { run: hashText("1"), nodes: ["a"] })),
  ask(SAMPLES, { run: hashText("1"), sampler: 0, spec: { kind: "objects", node: "a", port: "out" } }),
  ask(SYNC, [{ name: "v", serial: 1, version: "1", phase: "stopped" }]),
];
/** These have a workflow checked, or even run, which takes as long as a hundred others. */
const HEAVY_QUESTIONS = [ask(SCREEN, publication), ask(SYNC, [ENTRY])];
const NEWS = [
  { type: "mesh.event", run: "1", event: { type: "warning", node: "a", message: "m" } },
  { type: "mesh.answer", serial: 0, body: null },
  { type: "link.members", cards: [card("third"), card(SELF)] },
];
const WORDS = [SELF, OTHER, "a", "b", "w", "1", "note", "precision", "curve", "finished", "recorded"];
const MESSAGES_PER_SEED = 1_000;

/** A member on a simulated peer, with no grants. Its calls end once their address has been read: it has no sockets. */
function startMember(seed) {
  const network = new SimulatedNetwork({ seed, topology: lan(), stabilise: false });
  network.populate(1);
  const [peer] = network.peers;
  const handlers = new Map();
  const remotes = new Map();
  const connect = async (addresses) => {
    for (const address of addresses) splitAddress(address);
    throw new Error("There is no network.");
  };
  const host = { linker: { connect }, lookUp: async () => [], onClosed() {} };
  const remoteAddr = { getComponents: () => [{ value: "127.0.0.1" }, { value: "1" }] };
  remotes.set(OTHER, { link: { card: card(OTHER), connection: { remoteAddr } } });
  const handle = peer.handle.bind(peer);
  const substrate = Object.assign(peer, {
    card: card(peer.id),
    remotes,
    remote: (id) => remotes.get(id) ?? remotes.set(id, new Remote(id, host)).get(id),
    onLinked: () => () => {},
    isDead: () => false,
    reject() {},
    handle: (type, handler) => handlers.set(type, handler) && handle(type, handler),
  });
  const report = () => {};
  const parts = { registry: new Registry(substrate), rpc: new Rpc(substrate, report) };
  const membership = new Membership(substrate);
  const offer = {
    profile: { tags: [], cores: 1, memory: 1 },
    grants: new Grants([], { secret: [], readOnly: [] }),
    operators: new OperatorFolders([]),
  };
  const client = new MeshClient({ ...parts, clock: peer.clock, random: peer.random, report });
  const machine = {
    profile: offer.profile,
    screen: (publication) => screen(publication, offer),
    hideValues: String,
  };
  const exchange = new CodeExchange(parts.rpc, () => []);
  const { participant, code } = new Member({ substrate, client, code: exchange }, machine, undefined, {});
  void code.close();
  participant.runs.add({ publication, options: { report }, run: { stop: report } });
  parts.registry.follow(({ name, publication, serial, phase }) => {
    // A version that took the place of another would wait for that to drain, and the clock stands still.
    if (phase === "running" && !participant.hosting.wanted.has(name))
      void participant.hosting.set(name, { publication, serial });
  });
  return {
    hear: ({ to, ...message }, type) =>
      handlers.get(type)({ ...message, to: to === SELF ? peer.id : to }, OTHER),
    async close() {
      await participant.hosting.settled();
      network.clock.advanceTo(network.clock.now() + SECOND);
      membership.close();
      parts.rpc.close();
    },
  };
}

function memberTarget(choose) {
  return {
    make: (random) => ({ seed: randomInteger(random, 1, 2 ** 40) }),
    async feed({ seed }, tally) {
      const random = seededRandom(seed);
      const member = startMember(seed);
      try {
        for (let count = 0; count < MESSAGES_PER_SEED; count++) {
          const message = choose(random);
          const forged = decodeMessage(Buffer.from(encodeMessage(mutateValue(message, random, WORDS))));
          try {
            await member.hear(forged ?? {}, message.type);
            tally(true);
          } catch (error) {
            if (!(error instanceof ZodError)) throw error;
            tally(false);
          }
        }
      } finally {
        await member.close();
      }
    },
    refuses: () => false,
    talliesItself: true,
  };
}

/** One seed is a short life of one member. */
export const meshQuestions = memberTarget((random) =>
  pick(random, random() < 0.05 ? HEAVY_QUESTIONS : QUESTIONS),
);
export const meshEvents = memberTarget((random) => NEWS[random() < 0.9 ? 0 : 1]);
export const meshMembers = memberTarget(() => NEWS[2]);
