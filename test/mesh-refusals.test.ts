import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { noise } from "@libp2p/noise";
import { tcp } from "@libp2p/tcp";
import { yamux } from "@libp2p/yamux";
import { multiaddr } from "@multiformats/multiaddr";
import { createLibp2p } from "libp2p";
import { generate } from "selfsigned";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Grants } from "../src/platform/mesh/grants.ts";
import { readMeshKey } from "../src/platform/mesh/key-file.ts";
import { addressOf } from "../src/platform/mesh/network/address.ts";
import { encodeMessage } from "../src/platform/mesh/network/codec.ts";
import { LaneSockets } from "../src/platform/mesh/network/lane-sockets.ts";
import { Membership } from "../src/platform/mesh/network/membership.ts";
import { Libp2pSubstrate } from "../src/platform/mesh/network/substrate.ts";
import { OperatorFolders } from "../src/platform/mesh/operator-folders.ts";
import { PeerMemory } from "../src/platform/mesh/peer-memory.ts";
import { hashModule } from "../src/platform/modules/module-sources.ts";
import { folderWith, tutti } from "./support/command.ts";
import { eventually, meshIn } from "./support/mesh.ts";

const KEY = randomBytes(32);

async function startSubstrate() {
  const warnings = [];
  const substrate = await Libp2pSubstrate.start({
    key: KEY,
    listen: "127.0.0.1:0",
    warn: (text) => warnings.push(text),
  });
  onTestFinished(() => substrate.close());
  return Object.assign(substrate, { warnings, address: substrate.card.addresses[0] });
}

/** A stand-in that has no key. It finishes the Noise handshake, and answers each chunk with `reply(chunk)`. */
async function startKeyless(reply) {
  const encrypter = (components) => {
    const secure = (method) => async (raw, options) => {
      const { connection } = await noise()(components)[method](raw, options);
      for await (const chunk of connection) connection.send(reply(chunk.subarray()));
      throw new Error("closed");
    };
    return {
      protocol: "/tutti/keyed-noise",
      secureInbound: secure("secureInbound"),
      secureOutbound: secure("secureOutbound"),
    };
  };
  const listen = ["/ip4/127.0.0.1/tcp/0"];
  const node = await createLibp2p({
    addresses: { listen },
    transports: [tcp()],
    connectionEncrypters: [encrypter],
    streamMuxers: [yamux()],
  });
  onTestFinished(() => node.stop());
  return node;
}

async function joinFailure(substrate, address, patienceMs = 20_000) {
  const membership = new Membership(substrate);
  onTestFinished(() => membership.close());
  return membership.join([address], patienceMs).catch((error) => error.message);
}

describe("a closed mesh", () => {
  test("a wrong key is named on both sides, and so is a port in use", async () => {
    const [mesh, other] = [meshIn(), meshIn()];
    const peer = await mesh.peer();
    const [stranger, rival] = await Promise.all([
      other.command(["status"], peer),
      mesh.command(["peer", "--listen", peer.address]),
    ]);
    expect(stranger).toMatchObject({ status: 2, stdout: "" });
    expect(stranger.stderr).toContain(
      `Cannot join the mesh at ${peer.address}: it has a different mesh key.`,
    );
    await peer.waitFor("stderr", /Turned away a caller from 127.0.0.1: it has a different mesh key/);
    expect(rival.status).toBe(1);
    expect(rival.stderr).toBe(
      `Cannot listen on ${peer.address}: the port is in use. End what has it, or choose another.\n`,
    );
  });

  test.each([
    ["the challenge and the proof", (chunk) => chunk, "sent this peer's own key proof back"],
    [
      "the proof",
      (chunk) => (chunk.length === 33 ? Uint8Array.of(chunk[0], ...randomBytes(32)) : chunk),
      "sent this peer's own key proof back",
    ],
    [
      "the version of release 0.1.0",
      (chunk) => Uint8Array.of(1, ...chunk.subarray(1)),
      "another version of the mesh protocol (1, and this peer 2)",
    ],
  ])("a peer that answers with %s is refused", async (_, reply, reason) => {
    const substrate = await startSubstrate();
    const keyless = await startKeyless(reply);
    expect(await joinFailure(substrate, addressOf(keyless.getMultiaddrs()[0]))).toContain(reason);
    expect(substrate.node.getConnections()).toEqual([]);
  });

  test("a caller that reflects, or that offers plain Noise, gets no connection and so no DHT", async () => {
    const substrate = await startSubstrate();
    const target = multiaddr(`/ip4/${substrate.address.replace(":", "/tcp/")}`);
    await expect((await startKeyless((chunk) => chunk)).dial(target)).rejects.toThrow();
    await eventually(() => expect(substrate.warnings.join()).toContain("own key proof back"));
    const plain = await createLibp2p({
      transports: [tcp()],
      connectionEncrypters: [noise()],
      streamMuxers: [yamux()],
    });
    onTestFinished(() => plain.stop());
    await expect(plain.dial(target)).rejects.toThrow();
    expect(substrate.node.getConnections()).toEqual([]);
  });

  test("a member that has proved the key is waited for, however slow it is to link", async () => {
    const [busy, joiner] = [await startSubstrate(), await startSubstrate()];
    const { linker } = joiner.host;
    const { open } = linker;
    linker.open = (...args) => sleep(1_000).then(() => open.apply(linker, args));
    const calling = joiner.linkTo(busy.address);
    await eventually(() => expect(joiner.remotes.size).toBe(1));
    expect(await joinFailure(joiner, busy.address, 100)).toBeUndefined();
    await calling;
    expect(joiner.neighbours()).toEqual([busy.id]);
  });

  test("a link that fails after the key was proved is tried again, past the join's patience", async () => {
    const [busy, joiner] = [await startSubstrate(), await startSubstrate()];
    const { linker } = joiner.host;
    const { open } = linker;
    linker.open = async () => {
      linker.open = open;
      await sleep(300);
      throw new Error("This operation was aborted");
    };
    const calling = joiner.linkTo(busy.address);
    await expect(calling).rejects.toThrow("aborted");
    expect(await joinFailure(joiner, busy.address, 0)).toBeUndefined();
    expect(joiner.neighbours()).toEqual([busy.id]);
  });

  test("an unreachable --join says what was found there", async () => {
    const server = createServer((socket) => socket.on("error", () => {}).end("220 mail is served here\r\n"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = `127.0.0.1:${server.address().port}`;
    expect(await joinFailure(await startSubstrate(), address, 1_500)).toMatch(
      /is not a Tutti peer|does not answer/,
    );
    server.close();
    const { status, stderr } = await meshIn().command(["status"], { address });
    expect([status, stderr.split("\n")[0]]).toEqual([
      1,
      `Cannot join the mesh at ${address}: nothing listens there.`,
    ]);
  });

  test("a lane opens only with its link's secret, and a certificate does not stand in for that", async () => {
    const peer = await startSubstrate();
    const call = (address) =>
      new LaneSockets().call(address, randomBytes(32), "data", AbortSignal.timeout(10_000));
    await expect(call(peer.address)).rejects.toThrow(/handshake|disconnected|ECONNRESET/);

    const pem = await generate([{ name: "commonName", value: "localhost" }], { keyType: "ec" });
    const impostor = createTlsServer({ key: pem.private, cert: pem.cert }, (socket) =>
      socket.on("error", () => {}),
    );
    await once(impostor.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void impostor.close());
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(call(`127.0.0.1:${impostor.address().port}`)).rejects.toThrow("certificate");
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    await expect(call(`127.0.0.1:${impostor.address().port}`)).rejects.toThrow(
      "does not have the link's key",
    );
  });

  test.each([
    ["it is not CBOR", (channel) => channel.send(Uint8Array.of(0x9f, 0x1c))],
    ["it has no type", (channel) => channel.send(Uint8Array.of(0x01))],
    ["may be 268435456", (channel) => channel.stream.write(Uint8Array.of(0xff, 0xff, 0xff, 0xff))],
    ["link.members: ", (_, send) => send({ type: "link.members", cards: 7 })],
  ])("a malformed message costs only its link: %s", async (flaw, sendBadly) => {
    const [receiver, faulty, sound] = [
      await startSubstrate(),
      await startSubstrate(),
      await startSubstrate(),
    ];
    const membership = new Membership(receiver);
    onTestFinished(() => membership.close());
    const [closed, notes] = [[], []];
    receiver.onLinkClosed((peer) => closed.push(peer));
    receiver.handle("test.note", (_, from) => notes.push(from));
    for (const peer of [faulty, sound]) await peer.linkTo(receiver.address);
    sendBadly(faulty.remote(receiver.id).link.channels.data, (message) =>
      faulty.send(receiver.id, message, "data"),
    );
    await eventually(() => expect(receiver.warnings.join()).toContain(flaw));
    sound.send(receiver.id, { type: "test.note" }, "data");
    await eventually(() => expect([closed, notes]).toEqual([[faulty.id], [sound.id]]));
  });
});

describe("the key file", () => {
  test("keygen makes a private one, and never replaces one", async () => {
    const cwd = folderWith();
    expect((await tutti(["keygen", "key"], { cwd })).status).toBe(0);
    const text = readFileSync(join(cwd, "key"), "utf8");
    expect(statSync(join(cwd, "key")).mode & 0o777).toBe(0o600);
    expect(await tutti(["keygen", "key"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("exists"),
    });
    expect(readFileSync(join(cwd, "key"), "utf8")).toBe(text);
  });

  const line = `tutti-mesh-key 1 ${KEY.toString("hex")}`;
  const read = (content, warn = () => {}) => readMeshKey(join(folderWith({ key: content }), "key"), warn);

  test("reads alike however it was saved, and a readable one is warned of", async () => {
    const warnings = [];
    for (const saved of [
      `\uFEFF${line}\r\n\r\n`,
      Buffer.from(`\uFEFF${line}`, "utf16le"),
      line.replace(/.{20}$/, "\n$&"),
    ])
      expect(await read(saved, (text) => warnings.push(text))).toEqual(KEY);
    expect(warnings[0]).toContain("chmod 600");
  });

  test.each([
    ["", "not a mesh key"],
    [line.slice(0, -2), "damaged or cut short"],
    [line.replace(" 1 ", " 2 "), "has version 2"],
  ])("a bad one is named (%#)", (content, message) => expect(read(content)).rejects.toThrow(message));
});

describe("what a peer offers", () => {
  test("grants go by real paths, and never reach the operators, the state or the key", () => {
    const root = folderWith({
      "data/a.csv": "",
      "data/operators/a.mjs": "",
      "data/key": "",
      "private/b.csv": "",
      "data-too/c.csv": "",
    });
    symlinkSync("../private", join(root, "data/door"));
    symlinkSync("../private/new.csv", join(root, "data/dangling"));
    symlinkSync("door/../new.csv", join(root, "data/winding"));
    symlinkSync("data", join(root, "alias"));
    const reserved = { secret: [`${root}/data/key`], readOnly: [`${root}/data/operators`] };
    const grants = new Grants([`read:${root}/alias`, `write:${root}/data`], reserved);
    const allows = (access) => grants.refusalOf(access.replace(":", `:${root}/`)) === undefined;
    const allowed = [
      "read:data/a.csv",
      "write:alias/new/b.csv",
      "read:data/operators/a.mjs",
      "read:data/..a",
    ];
    const refused = [
      ...["read:private/b.csv", "read:data/../private/b.csv", "read:data/door/b.csv", "read:data-too/c.csv"],
      ...[
        "write:data/dangling",
        "write:data/winding",
        "write:data/operators/b.mjs",
        "read:data/key",
        "write:alias/key",
      ],
    ];
    expect([...allowed, ...refused].filter(allows)).toEqual(allowed);
  });

  test("other grants go by name", () => {
    const allow = ["net:localhost:9000", "net:[::1]:*", "device:stdout", `exec:${process.execPath}`];
    const grants = new Grants(allow, { secret: [], readOnly: [] });
    const allowed = ["net:127.0.0.1:9000", "net:::1:80", "device:stdout", `exec:${process.execPath}`];
    const refused = ["net:127.0.0.1:9001", "net:127.0.0.2:9000", "device:stdin", "exec:sh", "read:/"];
    expect([...allowed, ...refused].filter((access) => !grants.refusalOf(access))).toEqual(allowed);
    for (const grant of ["read", "net:host", "disk:/", "env:A-B"])
      expect(() => new Grants([grant], {})).toThrow("is not a grant");
  });

  test("a module is matched by its content and that of its imports, under any name and line ends", async () => {
    const main = 'import { gain } from "./gain.mjs";\nexport default (value) => value * gain;\n';
    const gain = "export const gain = 2;\n";
    const hash = await hashModule(join(folderWith({ "a.mjs": main, "gain.mjs": gain }), "a.mjs"));
    const theirs = folderWith({ "deep/b.mjs": main.replaceAll("\n", "\r\n"), "deep/gain.mjs": gain });
    const operators = new OperatorFolders([theirs]);
    expect(await operators.index()("./a.mjs", hash)).toBe(join(theirs, "deep/b.mjs"));
    writeFileSync(join(theirs, "deep/gain.mjs"), gain.replace("2", "3"));
    expect(await operators.index()("./a.mjs", hash)).toBeUndefined();
  });

  test("a package is offered only from the folder's own node_modules", async () => {
    const root = folderWith({
      "node_modules/double/index.js": "module.exports = (value) => 2 * value;",
      "inner/.keep": "",
    });
    const path = join(root, "node_modules/double/index.js");
    expect(await new OperatorFolders([root]).index()("double", await hashModule(path))).toBe(path);
    expect(
      await new OperatorFolders([join(root, "inner")]).index()("double", await hashModule(path)),
    ).toBeUndefined();
  });

  test("a damaged memory is refused, and left as it is", async () => {
    const folder = folderWith({ "mesh.cbor": "half a fi" });
    await expect(PeerMemory.open(folder, () => {})).rejects.toThrow("is damaged");
    expect(readFileSync(join(folder, "mesh.cbor"), "utf8")).toBe("half a fi");
  });

  test("a memory of a later version, or one that is too large, says so", async () => {
    const folder = folderWith({});
    writeFileSync(join(folder, "mesh.cbor"), encodeMessage({ version: 2 }));
    await expect(PeerMemory.open(folder, () => {})).rejects.toThrow("has version 2");
    truncateSync(join(folder, "mesh.cbor"), 2 ** 24 + 1);
    await expect(PeerMemory.open(folder, () => {})).rejects.toThrow("over 16 MB");
  });
});
