import type { ParamMistake } from "../../core/params.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord, ownMember, setMember } from "../../core/value-path.ts";
import { CURVE_NAMES, colorOf, type FadeTiming } from "./fade.ts";
import { EntryReader } from "./params.ts";

const MOST_CUES = 10_000;
const SETTINGS = ["name", "look", "fade", "up", "down", "curve", "wait", "follow", "next"];

export interface Cue extends FadeTiming {
  readonly name: string;
  /** Only what this cue sets. */
  readonly look: unknown;
  readonly wait: Micros;
  readonly follow: Micros | undefined;
  /** The place in the list that a GO leads to, which is past the end for the last cue. */
  readonly next: number;
}

export interface CueList {
  readonly cues: readonly Cue[];
  /** The look before the first cue: each level that any cue sets, at zero. */
  readonly dark: unknown;
  readonly mistakes: readonly ParamMistake[];
}

/** Records are merged at every depth. Anything else is replaced whole. */
export function overlay(under: unknown, over: unknown): unknown {
  if (over === undefined) return under;
  if (!isRecord(under) || !isRecord(over)) return over;
  const merged = { ...under };
  for (const name of Object.keys(over)) setMember(merged, name, overlay(ownMember(under, name), over[name]));
  return merged;
}

/** Gives `undefined` for what has no zero, such as the name of a gobo. */
function zeroOf(look: unknown): unknown {
  if (typeof look === "number") return 0;
  if (typeof look === "boolean") return false;
  if (colorOf(look)) return "#000000";
  if (Array.isArray(look)) {
    const items = look.map(zeroOf);
    return items.includes(undefined) ? undefined : items;
  }
  if (!isRecord(look)) return undefined;
  const members = Object.entries(look).map(([name, member]) => [name, zeroOf(member)]);
  return Object.fromEntries(members.filter(([, zero]) => zero !== undefined));
}

function checkLook(look: unknown, path: string, reader: EntryReader): void {
  if (look === null)
    reader.report(
      path,
      "This level is empty.",
      'A colour needs quotes, as in "#ff8800", or it is a comment.',
    );
  else if (typeof look === "string" && look.startsWith("#") && !colorOf(look))
    reader.report(path, `"${look}" is not a colour.`, 'Write it like "#ff8800".');
  else if (typeof look === "object")
    for (const [name, member] of Object.entries(look)) checkLook(member, `${path}.${name}`, reader);
}

/** A loop of cues that follow each other in no time would never let the run go on. */
function checkLoops(cues: readonly Cue[]): ParamMistake[] {
  const isInstant = ({ wait, up, down, follow }: Cue): boolean => follow === 0 && wait + up + down === 0;
  const reachedFrom = new Map<number, number>();
  for (let start = 0; start < cues.length; start++) {
    let index = start;
    for (let cue = cues[index]; cue && isInstant(cue) && !reachedFrom.has(index); cue = cues[index]) {
      reachedFrom.set(index, start);
      index = cue.next;
    }
    if (reachedFrom.get(index) !== start) continue;
    const message = `The cue "${cues[index]?.name}" is in a loop that takes no time.`;
    return [{ param: `list.${index}.follow`, message, hint: "Give one of its cues a fade, wait or follow." }];
  }
  return [];
}

function readCues(list: readonly unknown[]): CueList {
  const mistakes: ParamMistake[] = [];
  const hint = "Write a cue like { name: dawn, look: { wash: 0.8 }, fade: 3s }.";
  if (list.length === 0 || list.length > MOST_CUES) {
    const message = `A list has from 1 to ${MOST_CUES} cues, but this has ${list.length}.`;
    return { cues: [], dark: undefined, mistakes: [{ param: "list", message, hint }] };
  }
  const entries = list.map((written, index) => {
    if (!isRecord(written)) mistakes.push({ param: `list.${index}`, message: "A cue must be a map.", hint });
    const entry = isRecord(written) ? written : {};
    const reader = new EntryReader(entry, `list.${index}`, SETTINGS, mistakes);
    return { look: entry.look, reader, name: reader.text("name") ?? String(index + 1) };
  });
  const names = entries.map(({ name }) => name);
  const seen = new Set<string>();
  let dark: unknown;
  const cues = entries.map(({ look, reader, name }, index): Cue => {
    if (seen.has(name))
      reader.report(
        "name",
        `Two cues are named "${name}".`,
        'Rename one. A name such as "1.10" needs quotes.',
      );
    seen.add(name);
    checkLook(look, "look", reader);
    dark = overlay(zeroOf(look), dark);
    const fade = reader.duration("fade") ?? 0;
    const next = reader.choice("next", names, "cue");
    return {
      name,
      look,
      up: reader.duration("up") ?? fade,
      down: reader.duration("down") ?? fade,
      curve: reader.choice("curve", CURVE_NAMES, "curve") ?? "linear",
      wait: reader.duration("wait") ?? 0,
      follow: reader.duration("follow"),
      next: next === undefined ? index + 1 : names.indexOf(next),
    };
  });
  return { cues, dark, mistakes: [...mistakes, ...checkLoops(cues)] };
}

/** The list may be changed while it runs, so it cannot be read just once, when the operator opens. */
const lists = new WeakMap<readonly unknown[], CueList>();

export function cueListOf(written: readonly unknown[]): CueList {
  const list = lists.get(written) ?? readCues(written);
  lists.set(written, list);
  return list;
}

/** The whole look of a cue, which depends on the list alone and not on the way there. */
export function lookOf({ cues, dark }: CueList, index: number): unknown {
  return cues.slice(0, index + 1).reduce((look, cue) => overlay(look, cue.look), dark);
}
