import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { jsonLines, startTutti, tutti } from "../support/command.ts";
import { eventually, meshIn } from "../support/mesh.ts";

const BEHAVIORS = { fine: { precision: 0.9, delay: 9, resource: 2 }, coarse: { precision: 0.5, delay: 1 } };
const flow = (delay, sensor = { count: 20, live: false }) => ({
  goal: { atMost: { delay } },
  nodes: {
    a: { use: "signal", with: sensor },
    b: { use: "scale", from: "a", behaviors: BEHAVIORS },
    c: { from: ["a", "b"], window: 50 },
    d: { use: "log-out", from: "c", with: { path: "out.jsonl" } },
  },
});
const FILES = {
  "flow.json": flow(5),
  "missed.json": flow(0.5),
  "live.json": { nodes: { ...flow(5, {}).nodes, b: { use: "./odd.mjs", from: "a", behaviors: BEHAVIORS } } },
  "odd.mjs": `export default (_, context) => {
    context.setStatus("stale");
    context.drop("odd", "It is odd.");
  };`,
  "deployed.json": { nodes: { a: { use: "timer" } } },
  "wrong.json": { nodes: { a: { use: "timr" } } },
  "log.csv": "t,n,word\n1.5,1,x\n1.6,2,y\n1.7,3,z\n1.8,bad\n9.5,4,z\n",
};
const REPORTS = [
  "check flow.json",
  "check wrong.json",
  "inspect log.csv",
  "operators timeout",
  "plan flow.json --frontier",
  "plan missed.json",
  "simulate flow.json --fault crash:b@100ms",
  "simulate --paper --scheme pinned --nodes 64 --pairs 2",
  "profile flow.json --each 20ms",
  "plan flow.json",
];
/** The members of these are named by the user, by an operator, or by the protocol, which may change. */
const MAPS = /(paper \.messages|\.(nodes|behaviors|params|example|actuators|byType|lost))$/;

/** `isTyped` stops at what types.txt has on record, since some of its members come and go with the timing. */
function membersOf(value, path, isTyped = false) {
  if (Array.isArray(value)) return value.flatMap((item) => membersOf(item, `${path}[]`, isTyped));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, member]) => {
    const inner = `${path}.${MAPS.test(path) ? "*" : name}`;
    if (isTyped) return [inner];
    const kind = Array.isArray(member) ? "list" : typeof member;
    return [member === null ? inner : `${inner}: ${kind}`, ...membersOf(member, inner)];
  });
}

const eventMembers = (command, text, types) =>
  jsonLines(text.slice(0, text.lastIndexOf("\n") + 1))
    .filter(({ type }) => types.includes(type))
    .flatMap((event) => membersOf(event, `json ${command} (${event.type}) `, true));

async function reportLines(cwd) {
  const lines = [];
  for (const line of REPORTS) {
    const words = line.split(" ");
    const { stdout } = await tutti([...words, "--json"], { cwd });
    lines.push(
      ...membersOf(JSON.parse(stdout), `json ${words[0]}${words[1] === "--paper" ? " --paper" : ""} `),
    );
  }
  const { stderr } = await tutti(["run", "flow.json", "--json", "--stats", "stats.json"], { cwd });
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  return [
    ...lines,
    ...eventMembers("run", stderr, ["plan", "summary"]),
    ...membersOf(JSON.parse(read("stats.json")), "json run --stats ", true),
    ...membersOf(jsonLines(read("out.jsonl"))[0], "json log-out ", true),
  ];
}

/** What lies under /api is between the editor and its own page, and may change. */
async function servedLines(cwd) {
  const run = startTutti(["run", "live.json", "--ui", "--metrics", "127.0.0.1:0", "--json"], { cwd });
  const lines = [];
  for (const server of ["metrics", "editor"]) {
    const [, url] = await run.waitFor("stderr", new RegExp(`"type":"${server}","url":"(.*?)"`));
    const get = (route) => fetch(new URL(route, url));
    await eventually(async () => expect(await (await get("/metrics")).text()).toContain('reason="odd"'));
    for (const route of ["/", "/health", "/metrics"]) {
      const { ok, headers } = await get(route);
      if (ok) lines.push(`route ${server} ${route}: ${headers.get("content-type").split(";")[0]}`);
    }
    const metrics = await (await get("/metrics")).text();
    for (const [, name, type] of metrics.matchAll(/^# TYPE (tutti_\w+) (\w+)/gm))
      lines.push(`metric ${name}: ${type}`);
    // Times are sampled, and may not be there yet.
    for (const [, name, labels] of metrics.matchAll(/^(tutti_\w+)(?<!_seconds)\{(.*)\}/gm))
      for (const [, label] of labels.matchAll(/(\w+)=/g)) lines.push(`metric ${name} label ${label}`);
    lines.push(...membersOf(await (await get("/health")).json(), "json /health "));
  }
  run.child.kill("SIGKILL");
  return [...lines, ...eventMembers("run", run.output.stderr, ["metrics", "editor"])];
}

async function meshLines({ cwd, succeed }) {
  const peer = startTutti(["peer", "--key", "key", "--json"], { cwd });
  const [ready] = await peer.waitFor("stderr", /\{"type":"ready".*\n/);
  const seed = { address: JSON.parse(ready).addresses[0] };
  const lines = eventMembers("peer", ready, ["ready"]);
  for (const words of [["deploy", "deployed.json"], ["status"]]) {
    const { stdout } = await succeed([...words, "--json"], seed);
    lines.push(...membersOf(JSON.parse(stdout), `json ${words[0]} `, true));
  }
  return lines;
}

/** One line for each member of the JSON that commands print, each metric and label, and each HTTP route. */
export async function publicOutput() {
  const mesh = meshIn(FILES);
  return [...(await reportLines(mesh.cwd)), ...(await servedLines(mesh.cwd)), ...(await meshLines(mesh))];
}
