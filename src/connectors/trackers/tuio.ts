// TUIO 1.1. A frame is an OSC bundle: the ids that are alive, a `set` for each that has changed, and a number.
import { hostname } from "node:os";
import { type Micros, SECOND } from "../../core/time.ts";
import { boxAround, isBox } from "../../operators/media/positions/boxes.ts";
import { decodePacket, type OscMessage } from "../osc/decode.ts";
import { encodeMessage } from "../osc/encode.ts";
import {
  BadPacket,
  checkRoom,
  inBatches,
  MOST_SENDERS,
  MOST_TRACKS,
  numberOr,
  type Reader,
  type Track,
  type Writer,
} from "./protocol.ts";

/** The arguments of each profile's `set` after the id, up to the last that is used. */
const PROFILES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    "2Dcur": "x y vx vy",
    "2Dobj": "marker x y angle vx vy",
    "2Dblb": "x y angle width height area vx vy",
    "25Dcur": "x y z vx vy vz",
    "25Dobj": "marker x y z angle vx vy vz",
    "25Dblb": "x y z angle width height area vx vy vz",
    "3Dcur": "x y z vx vy vz",
    "3Dobj": "marker x y z - - - vx vy vz",
    "3Dblb": "x y z - - - width height - - vx vy vz",
  }).map(([name, members]) => [`/tuio/${name}`, members.split(" ")]),
);

/** A lower frame number that comes within this long is a packet out of order. After it, the sender has restarted. */
const REORDERING = 0.25 * SECOND;
const DEGREES = 180 / Math.PI;
const HIGHEST = 2 ** 31 - 1;
/** With the list of those alive, this many fit in an Ethernet frame for a crowd of 60. */
const SETS_PER_BUNDLE = 12;
const BUNDLE_FOR_NOW = Buffer.from("#bundle\0\0\0\0\0\0\0\0\x01", "latin1");

/** The floor's width and depth, which TUIO's fractions are of. */
type Area = readonly number[];

/** The messages of a frame whose number has not come yet. */
interface Draft {
  name: string;
  alive: unknown[] | undefined;
  readonly changed: Map<number, Track>;
  heardAt: Micros;
}

/** One profile of one sender. */
interface Stream {
  readonly sender: string;
  readonly tracks: ReadonlyMap<number, Track>;
  readonly frame: number;
  readonly numberedAt: Micros;
  readonly heardAt: Micros;
}

function trackOf(
  members: readonly string[],
  [id, ...numbers]: unknown[],
  [across = 1, down = 1]: Area,
): Track {
  if (!Number.isInteger(id) || !members.every((_, index) => Number.isFinite(numbers[index])))
    throw new BadPacket(`a "set" needs an id and ${members.length} numbers`);
  const read = Object.fromEntries(members.map((name, index) => [name, numbers[index]]));
  const {
    x,
    y,
    vx,
    vy,
    angle,
    width,
    height,
    "-": _,
    ...others
  } = read as Record<"x" | "y" | "vx" | "vy", number> & Partial<Record<string, number>>;
  const track: Track = {
    id: id as number,
    x: x * across,
    y: y * down,
    vx: vx * across,
    vy: vy * down,
    ...others,
  };
  if (angle !== undefined) track.angle = angle * DEGREES;
  if (width !== undefined && height !== undefined) {
    // The blob is turned by its angle, and a box is upright.
    const [cos, sin] = [Math.abs(Math.cos(angle ?? 0)), Math.abs(Math.sin(angle ?? 0))];
    track.box = boxAround(x, y, width * cos + height * sin, width * sin + height * cos);
  }
  return track;
}

export class TuioReader implements Reader {
  private readonly area: Area;
  private readonly drafts = new Map<string, Draft>();
  private readonly streams = new Map<string, Stream>();

  constructor(area: Area = []) {
    this.area = area;
  }

  hear(packet: Buffer, address: string, now: Micros): boolean {
    const messages: OscMessage[] = [];
    decodePacket(packet, {
      message: (message) => messages.push(message),
      malformed(problem) {
        throw new BadPacket(problem);
      },
    });
    const known = messages.filter((message) => PROFILES.has(message.address));
    if (known.length === 0 && messages[0])
      throw new BadPacket(`${JSON.stringify(messages[0].address)} is no profile of TUIO 1.1`);
    return known.map((message) => this.take(message, address, now)).includes(true);
  }

  expire(now: Micros, timeout: Micros): boolean {
    for (const [name, { heardAt }] of this.drafts) if (now - heardAt > timeout) this.drafts.delete(name);
    const silent = [...this.streams].filter(([, { heardAt }]) => now - heardAt > timeout);
    for (const [name] of silent) this.streams.delete(name);
    return silent.some(([, { tracks }]) => tracks.size > 0);
  }

  /** A blob with the id of a cursor or an object describes the same thing. */
  tracks(): Iterable<readonly [string, Track]> {
    const joined = new Map<string, readonly [string, Track]>();
    for (const { sender, tracks } of this.streams.values()) {
      for (const [id, track] of tracks) {
        const name = `${id} ${sender}`;
        joined.set(name, [sender, { ...track, ...joined.get(name)?.[1] }]);
      }
    }
    return joined.values();
  }

  private take(
    { address: profile, args: [command, ...args] }: OscMessage,
    address: string,
    now: Micros,
  ): boolean {
    const origin = `${profile} ${address}`;
    const draft = this.drafts.get(origin) ?? { name: "", alive: undefined, changed: new Map(), heardAt: now };
    // If this message is refused, so is its frame.
    this.drafts.delete(origin);
    if (command === "fseq") return this.complete(profile, `${address} ${draft.name}`, draft, args[0], now);
    if (command === "source") draft.name = String(args[0]);
    else if (command === "alive") draft.alive = args;
    else if (command === "set") {
      const track = trackOf(PROFILES.get(profile) as string[], args, this.area);
      draft.changed.set(track.id, track);
    }
    checkRoom(Math.max(draft.changed.size, draft.alive?.length ?? 0), MOST_TRACKS, "tracks");
    checkRoom(this.drafts.size + 1, MOST_SENDERS, "senders");
    this.drafts.set(origin, draft);
    return false;
  }

  private complete(profile: string, sender: string, draft: Draft, number: unknown, now: Micros): boolean {
    const name = `${profile} ${sender}`;
    const last = this.streams.get(name);
    if (!last) checkRoom(this.streams.size + 1, MOST_SENDERS, "senders");
    // A repeat has the number -1.
    const frame = numberOr(number, -1);
    if (last && frame > 0 && frame < last.frame && now - last.numberedAt < REORDERING) return false;
    const known = new Map([...(last?.tracks ?? []), ...draft.changed]);
    const alive = new Set(draft.alive ?? known.keys());
    const tracks = new Map([...known].filter(([id]) => alive.has(id)));
    checkRoom(tracks.size, MOST_TRACKS, "tracks");
    const numbered = frame > 0 || !last ? { frame, numberedAt: now } : last;
    this.streams.set(name, { ...numbered, sender, tracks, heardAt: now });
    return true;
  }
}

function bundleOf(messages: readonly Buffer[]): Buffer {
  const sized = messages.flatMap((message) => {
    const size = Buffer.alloc(4);
    size.writeInt32BE(message.length);
    return [size, message];
  });
  return Buffer.concat([BUNDLE_FOR_NOW, ...sized]);
}

export function tuioWriter(
  node: string,
  profile: "cursor" | "blob",
  [across = 1, down = 1]: Area = [],
): Writer {
  const address = profile === "cursor" ? "/tuio/2Dcur" : "/tuio/2Dblb";
  const source = encodeMessage(address, ["source", `${node}@${hostname()}`], "ss");
  let frame = 0;

  function set(track: Track): Buffer {
    const place = [track.x / across, track.y / down];
    const velocity = [numberOr(track.vx, 0) / across, numberOr(track.vy, 0) / down];
    const { width, height } = isBox(track.box) ? track.box : { width: 0, height: 0 };
    const numbers =
      profile === "cursor"
        ? [...place, ...velocity, 0]
        : [...place, 0, width, height, numberOr(track.area, width * height), ...velocity, 0, 0, 0];
    return encodeMessage(address, ["set", track.id, ...numbers], `si${"f".repeat(numbers.length)}`);
  }

  return {
    highestId: HIGHEST,
    repeatMs: 1_000,
    packets(tracks, _, isRepeat): Buffer[] {
      if (!isRepeat) frame = (frame % HIGHEST) + 1;
      const alive = encodeMessage(
        address,
        ["alive", ...tracks.map(({ id }) => id)],
        `s${"i".repeat(tracks.length)}`,
      );
      const number = encodeMessage(address, ["fseq", isRepeat ? -1 : frame], "si");
      return inBatches(tracks.map(set), SETS_PER_BUNDLE).map((sets) =>
        bundleOf([source, alive, ...sets, number]),
      );
    },
  };
}
