// A satellite receiver's NMEA 0183 sentences. Those of one moment make one fix.
import type { GPS, NMEA } from "gps";
import { ownMember } from "../../../../core/value-path.ts";
import type { LogFormat } from "../format.ts";
import { isFilled } from "../input/lines.ts";
import { quoted } from "../reporter.ts";
import {
  type LogRecord,
  type RecordDecoder,
  type RecordSyntax,
  recordFormat,
  recordsIn,
} from "./record-parser.ts";

const DAY_MS = 86_400_000;
const SENTENCE = /^\s*[$!][A-Z][A-Z\d]{2,8},.*\*[\da-fA-F]{2}\s*$/;
const FIX_SENTENCE = /^\s*\$[A-Z]{2}(?:GGA|RMC|GLL|GNS|ZDA|VTG),/;
const KMH_PER_METRE_A_SECOND = 3.6;

const NO_FIX = {
  latitude: null,
  longitude: null,
  altitude: null,
  speed: null,
  course: null,
  satellites: null,
  hdop: null,
};
type Fix = Record<keyof typeof NO_FIX, number | null>;

/** The day that a sentence states. The library gives today's to those that state none. */
function statedDay(sentence: NMEA): number | undefined {
  const dateField = { RMC: 9, ZDA: 2 }[sentence.type as string];
  const time = ownMember(sentence, "time");
  const isStated = dateField !== undefined && time instanceof Date && sentence.raw.split(",")[dateField];
  return isStated && !Number.isNaN(time.getTime()) ? Math.floor(time.getTime() / DAY_MS) * DAY_MS : undefined;
}

function readingsOf(sentence: NMEA): Partial<Fix> {
  const number = (name: string): number | undefined => {
    const member = ownMember(sentence, name);
    return Number.isFinite(member) ? (member as number) : undefined;
  };
  const kmh = number("speed");
  // A receiver that has lost the sky goes on sending the place where it last was.
  const isVoid = ownMember(sentence, "status") === "void" || ownMember(sentence, "quality") === null;
  const place = { latitude: number("lat"), longitude: number("lon"), altitude: number("alt") };
  const motion = { speed: kmh && Number((kmh / KMH_PER_METRE_A_SECOND).toFixed(4)), course: number("track") };
  const all = { satellites: number("satellites") ?? number("satsUsed"), hdop: number("hdop") };
  const known = Object.entries(isVoid ? all : { ...place, ...motion, ...all });
  return Object.fromEntries(known.filter(([, reading]) => reading !== undefined));
}

/** A day's start and a time in it, in milliseconds. */
interface Moment {
  readonly day: number | undefined;
  readonly clock: number;
}

class FixDecoder implements RecordDecoder {
  private readonly parse: typeof GPS.Parse;
  private readonly give: (record: LogRecord) => void;
  private readonly isLive: boolean;
  /** The last one known. Its day serves for the sentences that state none. */
  moment: Moment;
  private fix: { readings: Fix; line: number } | undefined;
  private lastType = "";
  /** The kind of sentence that ended the fix before, after which a live fix need not wait for the next. */
  private endingType = "";

  constructor(parse: typeof GPS.Parse, give: FixDecoder["give"], isLive: boolean, firstDated?: Moment) {
    this.parse = parse;
    this.give = give;
    this.isLive = isLive;
    this.moment = firstDated ?? { day: undefined, clock: Number.NaN };
  }

  take(text: string, line: number): string | undefined {
    if (!SENTENCE.test(text)) return `${quoted(text)} is not an NMEA sentence.`;
    if (!FIX_SENTENCE.test(text)) return undefined;
    let sentence: NMEA | false;
    try {
      sentence = this.parse(text.trim());
    } catch {
      return `${quoted(text)} does not have the fields of its kind.`;
    }
    if (sentence === false || !sentence.valid) return `${quoted(text)} has a wrong checksum.`;
    const time = ownMember(sentence, "time");
    if (time instanceof Date && !Number.isNaN(time.getTime()))
      this.reach(((time.getTime() % DAY_MS) + DAY_MS) % DAY_MS, statedDay(sentence), line);
    if (this.fix) Object.assign(this.fix.readings, readingsOf(sentence));
    this.lastType = sentence.type;
    if (this.isLive && sentence.type === this.endingType) this.end();
    return undefined;
  }

  end(): void {
    if (!this.fix) return;
    const { day, clock } = this.moment;
    const instant = new Date((day ?? 0) + clock).toISOString();
    const time = day === undefined ? instant.slice(11, -1) : instant;
    this.give({ value: { time, ...this.fix.readings }, text: time, line: this.fix.line });
    this.fix = undefined;
  }

  private reach(clock: number, stated: number | undefined, line: number): void {
    const { day, clock: before } = this.moment;
    if (clock !== before || this.lastType === "") {
      this.end();
      this.endingType = this.lastType;
      this.fix = { readings: { ...NO_FIX }, line };
    }
    const midnights = Math.round((before - clock) / DAY_MS);
    this.moment = { clock, day: stated ?? (day === undefined ? undefined : day + midnights * DAY_MS) };
  }
}

/** Gives nothing unless the sample is mostly sentences, some of which give a place or a time. */
export async function findNmeaFormat(sample: readonly string[]): Promise<LogFormat | undefined> {
  const sentences = sample.filter((line) => SENTENCE.test(line));
  if (sentences.length * 2 < sample.filter(isFilled).length) return undefined;
  if (!sentences.some((line) => FIX_SENTENCE.test(line))) return undefined;
  const { GPS } = await import("gps");
  const scout = new FixDecoder(GPS.Parse, () => {}, false);
  for (const sentence of sentences) if (scout.moment.day === undefined) scout.take(sentence, 0);
  const firstDated = scout.moment;
  const syntax: RecordSyntax = {
    name: "nmea",
    decoder: (give, isLive) => new FixDecoder(GPS.Parse, give, isLive, firstDated),
    written: (name) => (record) => ownMember(record.value, name)?.toString(),
  };
  return recordFormat(syntax, recordsIn(sample, syntax), ["time", ...Object.keys(NO_FIX)]);
}
