import { shortfalls } from "../../cluster/directory/screening.ts";
import { suggest } from "../../core/suggest.ts";
import { MILLISECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import type { KnownMachine, KnownSite } from "../../planner/placement/plan.ts";
import { ALL_ROOM, type Link, USUAL_LINK } from "../../planner/placement/site.ts";
import { checkVersion, readEach } from "../../platform/read-settings.ts";
import { parseWorkflow } from "../../workflow/parse.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { readAmount, readCount, readDuration, readKeys, readMap, readText } from "../../workflow/read.ts";

const VERSION = 1;
const MOST_MACHINES = 256;
const FILE_KEYS = { version: "", machines: "", network: "", links: "" };
const MACHINE_KEYS = { speed: "", cores: "", memory: "", bandwidth: "", tags: "" };
const NETWORK_KEYS = { delay: "", bandwidth: "" };

function readAboveZero(value: unknown, place: Place, unit: "plain" | "bytesPerSecond"): number | undefined {
  const amount = readAmount(value, place, unit);
  if (amount !== 0) return amount;
  place.report("It cannot be 0.", "Give a number above 0.");
  return undefined;
}

function readMachine(name: string, value: unknown, place: Place): KnownMachine {
  const written = readKeys(value ?? {}, place, MACHINE_KEYS) ?? {};
  const profile = {
    cores: readCount(written.cores, place.at("cores")) ?? 1,
    memory: readAmount(written.memory, place.at("memory"), "bytes"),
    bandwidth: readAmount(written.bandwidth, place.at("bandwidth"), "bytesPerSecond"),
    tags: readEach(written.tags, place.at("tags"), readText).filter((tag) => tag !== undefined),
  };
  return {
    name,
    cores: profile.cores,
    room: ALL_ROOM,
    speed: readAboveZero(written.speed, place.at("speed"), "plain") ?? 1,
    mayRun: (node) => shortfalls(profile, node).length === 0,
  };
}

function readLink(written: { delay?: unknown; bandwidth?: unknown }, place: Place, usual: Link): Link {
  const delay = readDuration(written.delay, place.at("delay"), 0);
  const bandwidth = readAboveZero(written.bandwidth, place.at("bandwidth"), "bytesPerSecond");
  return {
    ms: delay === undefined ? usual.ms : delay / MILLISECOND,
    msPerByte: bandwidth === undefined ? usual.msPerByte : 1_000 / bandwidth,
  };
}

/** Reads a description of machines and links. Throws a `MistakeError` with all that is wrong. */
export function parseMachines(text: string, file: string): KnownSite {
  const { definition, locate, mistakes: found } = parseWorkflow(text, file);
  const mistakes = new Mistakes();
  const root = new Place(mistakes, locate);
  checkVersion(ownMember(definition, "version") ?? VERSION, root, VERSION);
  for (const mistake of found) mistakes.add(mistake);
  mistakes.throwIfAny();

  const written = readKeys(definition, root, FILE_KEYS) ?? {};
  const example = "machines: { booth: { cores: 4 }, laptop: { speed: 0.5 } }";
  const entries = Object.entries(readMap(written.machines, root.at("machines"), example) ?? {});
  mistakes.throwIfAny();
  if (entries.length === 0 || entries.length > MOST_MACHINES) {
    const message = `It describes ${entries.length} machines, and must describe from 1 to ${MOST_MACHINES}.`;
    root.at("machines").report(message, `Write, for example: ${example}`);
    mistakes.throwIfAny();
  }
  const machines = entries.map(([name, value]) => readMachine(name, value, root.at("machines").at(name)));
  const names = machines.map(({ name }) => name);
  const network = readKeys(written.network, root.at("network"), NETWORK_KEYS) ?? {};
  const usual = readLink(network, root.at("network"), USUAL_LINK);
  const links = names.map(() => names.map(() => usual));
  readEach(written.links, root.at("links"), (value, place) => {
    const own = readKeys(value, place, { between: "", ...NETWORK_KEYS }) ?? {};
    const ends = readEach(own.between, place.at("between"), (item, at) => {
      const name = readText(item, at) ?? "";
      if (name && !names.includes(name)) at.report(`There is no machine "${name}".`, suggest(name, names));
      return names.indexOf(name);
    });
    if (ends.length !== 1 && ends.length !== 2)
      place.report(
        "A link is between two machines, or one and all the rest.",
        "Write between: [booth, laptop].",
      );
    const link = readLink(own, place, usual);
    const [first = -1, second] = ends;
    for (const [from, row] of links.entries())
      for (const to of row.keys())
        if ((from === first && (second ?? to) === to) || (to === first && (second ?? from) === from))
          row[to] = link;
  });
  mistakes.throwIfAny();
  return { machines, links };
}
