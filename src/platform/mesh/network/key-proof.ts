import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type {
  ConnectionEncrypter,
  MessageStream,
  MultiaddrConnection,
  SecureConnectionOptions,
  SecuredConnection,
} from "@libp2p/interface";
import { type NoiseComponents, noise } from "@libp2p/noise";
import { byteStream } from "@libp2p/utils";
import { type Address, addressOf } from "./address.ts";

/** Of all that peers say to each other. Peers that differ in it do not connect. */
export const PROTOCOL_VERSION = 2;

const LABEL = "tutti mesh key proof";
const PART_BYTES = 32;
/** Sent in place of a proof, so that the other side can say why it was turned away. */
const REFUSAL = new Uint8Array(PART_BYTES);

/** libp2p keeps only an error's message, so these are found by their text. */
export const REFUSALS = {
  key: "it has a different mesh key",
  reflection: "it sent this peer's own key proof back, and so does not hold the key",
  version: "it speaks another version of the mesh protocol",
} as const;

export interface KeyCheck {
  readonly key: Uint8Array;
  onRefused(from: Address, reason: string): void;
}

function proofOf(key: Uint8Array, prover: string, verifier: string, challenge: Uint8Array): Uint8Array {
  return createHmac("sha256", key).update(`${LABEL}\0${prover}\0${verifier}\0`).update(challenge).digest();
}

/** The caller proves the key first, so a stranger who calls is given no proof to study. */
async function proveKey(
  { connection, remotePeer }: SecuredConnection,
  key: Uint8Array,
  self: string,
  isCaller: boolean,
  signal: AbortSignal | undefined,
): Promise<void> {
  const stream = byteStream(connection);
  const read = async (bytes: number): Promise<Uint8Array> =>
    (await stream.read({ bytes, signal })).subarray();
  const other = remotePeer.toString();
  const challenge = randomBytes(PART_BYTES);
  await stream.write(Buffer.concat([Uint8Array.of(PROTOCOL_VERSION), challenge]), { signal });
  const [version] = await read(1);
  if (version !== PROTOCOL_VERSION)
    throw new Error(`${REFUSALS.version} (${version}, and this peer ${PROTOCOL_VERSION})`);
  const theirChallenge = await read(PART_BYTES);
  if (challenge.equals(theirChallenge)) throw new Error(REFUSALS.reflection);

  const ours = proofOf(key, self, other, theirChallenge);
  if (isCaller) await stream.write(ours, { signal });
  const theirs = await read(PART_BYTES);
  const isRight = timingSafeEqual(theirs, proofOf(key, other, self, challenge));
  if (!isCaller) await stream.write(isRight ? ours : REFUSAL, { signal });
  if (!isRight) throw new Error(timingSafeEqual(theirs, ours) ? REFUSALS.reflection : REFUSALS.key);
  stream.unwrap();
}

/** The reason within an error's message, if the error is a refusal. */
export function refusalIn(message: string): string | undefined {
  const reason = Object.values(REFUSALS).find((text) => message.includes(text));
  return reason && message.slice(message.indexOf(reason));
}

/** Noise, and then proof of the mesh key. libp2p has no connection, and so serves nothing, until both pass. */
export function keyedNoise({
  key,
  onRefused,
}: KeyCheck): (components: NoiseComponents) => ConnectionEncrypter {
  return (components) => {
    const inner = noise()(components);
    const secure =
      (isCaller: boolean) =>
      async (raw: MessageStream, options?: SecureConnectionOptions): Promise<SecuredConnection> => {
        const secured = await inner[isCaller ? "secureOutbound" : "secureInbound"](raw, options);
        try {
          await proveKey(secured, key, components.peerId.toString(), isCaller, options?.signal);
          return secured;
        } catch (error) {
          const reason = refusalIn(String(error));
          if (reason && !isCaller) onRefused(addressOf((raw as MultiaddrConnection).remoteAddr), reason);
          // A reset could overtake the refusal.
          if (reason) await raw.close({ signal: options?.signal }).catch(() => {});
          throw error;
        }
      };
    return { protocol: "/tutti/keyed-noise", secureOutbound: secure(true), secureInbound: secure(false) };
  };
}
