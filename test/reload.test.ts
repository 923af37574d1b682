import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith, jsonLines, startTutti } from "./support/command.ts";
import { startReceiver } from "./support/udp.ts";

const COUNT = "export default (v, { state }) => ({ ...v, count: (state.count = (state.count ?? 0) + 1) });";
const stdin = { use: "log-in", with: { path: "-", live: true } };

function watch(nodes, files = {}) {
  const cwd = folderWith({ "flow.yaml": { nodes }, "count.mjs": COUNT, ...files });
  const run = startTutti(["run", "flow.yaml", "--watch"], { cwd });
  const outcomes = () => run.output.stderr.match(/Reloaded|was refused|Waiting for/g)?.length ?? 0;
  const save = async (file, content) => {
    const before = outcomes();
    // By rename, as editors do: on a busy machine a plain write may be seen half done, and count as two edits.
    writeFileSync(join(cwd, "draft"), typeof content === "string" ? content : JSON.stringify(content));
    renameSync(join(cwd, "draft"), join(cwd, file));
    await vi.waitFor(() => expect(outcomes(), run.output.stderr).toBeGreaterThan(before), {
      timeout: 20_000,
      interval: 5,
    });
  };
  const ask = async (n) => {
    run.child.stdin.write(`{"n":${n}}\n`);
    const [line] = await run.waitFor("stdout", new RegExp(`.*"n":${n}[,}].*\n`));
    return JSON.parse(line).value;
  };
  return { ...run, cwd, save, ask };
}

test("100 reloads under live input lose no object, and unchanged nodes keep their state", async () => {
  const tag = (version) => `export default async (v) => ({ ...v, version: ${version} });`;
  const count = (from) => ({ use: "./count.mjs", from });
  const out = { use: "log-out", from: "count", with: { path: "out.jsonl" } };
  const shapes = [
    { in: stdin, count: count("in"), out },
    { in: stdin, tag: { use: "./tag.mjs", from: "in" }, count: count("tag"), out },
    { in: stdin, tag: { use: "./tag.mjs", from: "in", with: { any: 1 } }, count: count("tag"), out },
    {
      in: stdin,
      tick: { use: "timer" },
      tag: { use: "./tag.mjs", from: "in", concurrency: 4 },
      count: count("tag"),
      out,
    },
    {
      in: stdin,
      tick: { use: "timer", with: { every: "5ms" } },
      tag: { use: "./tag.mjs", from: "in", concurrency: 4 },
      both: { from: { v: "tag", tick: { node: "tick", optional: true } }, window: "20ms" },
      pick: { use: "pick", from: "both", with: { path: "v" } },
      count: count("pick"),
      out,
    },
  ];
  const run = watch(shapes[0], { "tag.mjs": tag(0) });
  let sent = 0;
  const feeding = setInterval(() => run.child.stdin.write(`{"n":${++sent}}\n{"n":${++sent}}\n`), 1);
  onTestFinished(() => clearInterval(feeding));
  const written = () => readFileSync(join(run.cwd, "out.jsonl"), "utf8");
  await vi.waitFor(() => expect(written()).not.toBe(""), { timeout: 20_000 });
  for (let edit = 1, shape = 0; edit <= 100; edit++) {
    if (edit % 6 === 3) await run.save("tag.mjs", tag(edit));
    else await run.save("flow.yaml", { nodes: shapes[++shape % shapes.length] });
  }
  await run.save("flow.yaml", { nodes: shapes[0], name: "last" });
  clearInterval(feeding);
  run.child.stdin.end();
  const { status, stderr } = await run.exited;

  expect(stderr).not.toMatch(/refused|dropped:/);
  expect(status).toBe(0);
  const values = jsonLines(written()).map(({ value }) => value);
  expect(values.map(({ n, count }) => [n, count])).toEqual(
    Array.from({ length: sent }, (_, index) => [index + 1, index + 1]),
  );
  expect(new Set(values.map(({ version }) => version)).size).toBeGreaterThan(10);
}, 120_000);

test("a bad edit keeps the old workflow running, and says why", async () => {
  const taken = (await startReceiver()).port;
  const nodes = {
    in: stdin,
    count: { use: "./count.mjs", from: "in" },
    out: { use: "log-out", from: "count" },
  };
  const run = watch(nodes, {
    "broken.mjs": "export default { open() { throw new Error('no lamp'); }, process() {} };",
  });
  expect(await run.ask(1)).toEqual({ n: 1, count: 1 });

  const edits = [
    ["flow.yaml", "nodes: [", /flow\.yaml:1:\d+/],
    ["flow.yaml", { nodes: { ...nodes, out: { use: "log-ot", from: "count" } } }, /Did you mean "log-out"/],
    ["flow.yaml", { nodes: { ...nodes, count: { use: "./broken.mjs", from: "in" } } }, /count: no lamp/],
    [
      "flow.yaml",
      {
        nodes: {
          in: stdin,
          osc: { use: "osc-in", with: { port: taken } },
          out: { use: "log-out", from: "osc" },
        },
      },
      new RegExp(`osc: .*${taken}`),
    ],
  ];
  for (const [index, [file, content, reason]] of edits.entries()) {
    await run.save(file, content);
    await run.waitFor("stderr", reason);
    expect(await run.ask(index + 2)).toEqual({ n: index + 2, count: index + 2 });
  }
});

test("an unchanged sensor keeps its socket, and an adjustable parameter changes in place", async () => {
  const nodes = (port, max) => ({
    osc: { use: "osc-in", with: { port } },
    level: { use: "clamp", from: "osc", with: { path: "args.0", max } },
    out: { use: "log-out", from: "level" },
  });
  // With port 0, a socket that was opened again would have another number.
  const run = watch(nodes(0, 5));
  const [, port] = await run.waitFor("stderr", /127\.0\.0\.1:(\d+)/);
  await run.save("flow.yaml", { nodes: nodes(0, 7) });
  expect(run.output.stderr).toContain("Reloaded.");
  (await startReceiver()).socket.send(
    Buffer.from("/a\0\0,i\0\0\0\0\0\x09", "latin1"),
    Number(port),
    "127.0.0.1",
  );
  await run.waitFor("stdout", /"value":(7|.*\[7\])/);
});

test("recorded input runs again for each edit, until Ctrl-C", async () => {
  const run = watch(
    {
      log: { use: "log-in", with: { path: "log.csv", unit: "s" } },
      f: { use: "./f.mjs", from: "log" },
      out: { use: "log-out", from: "f" },
    },
    { "log.csv": "time,n\n1,1\n", "f.mjs": "export default () => 'first';" },
  );
  await run.waitFor("stderr", /Waiting for/);
  await run.save("f.mjs", "export default () => 'second';");
  run.child.kill("SIGINT");
  const { status, stdout } = await run.exited;
  expect([status, jsonLines(stdout).map(({ value }) => value)]).toEqual([0, ["first", "second"]]);
});

test("a log keeps its lines through a refused edit and a renaming", async () => {
  const out = { use: "log-out", from: "in", with: { path: "out.csv" } };
  const echo = { use: "log-out", from: "in" };
  const run = watch(
    { in: stdin, echo, out },
    { "broken.mjs": "export default { open: () => Promise.reject(), process() {} };" },
  );
  await run.ask(1);
  await run.save("flow.yaml", { nodes: { in: stdin, echo, broken: { use: "./broken.mjs", from: "in" } } });
  await run.ask(2);
  await run.save("flow.yaml", { nodes: { in: stdin, echo, renamed: out } });
  await run.ask(3);
  run.child.stdin.end();
  await run.exited;
  expect(readFileSync(join(run.cwd, "out.csv"), "utf8")).toMatch(
    /^time,n\r?\n\d+,1\r?\n\d+,2\r?\n\d+,3\r?\n$/,
  );
});

test("what a slow node has queued outlives the node that was to read it", async () => {
  const files = {
    "slow.mjs": "export default (v) => new Promise((resolve) => setTimeout(resolve, 10, v));",
    "late.mjs": "export default { open: () => new Promise((r) => setTimeout(r, 200)), process: (v) => v };",
  };
  const through = (name) => ({
    in: stdin,
    slow: { use: "./slow.mjs", from: "in" },
    [name]: { use: "./late.mjs", from: "slow" },
    out: { use: "log-out", from: name },
  });
  const run = watch(through("before"), files);
  await run.ask(0);
  const sent = Array.from({ length: 100 }, (_, n) => n);
  for (const n of sent.slice(1)) run.child.stdin.write(`{"n":${n}}\n`);
  await run.save("flow.yaml", { nodes: through("after") });
  run.child.stdin.end();
  expect(jsonLines((await run.exited).stdout).map(({ value }) => value.n)).toEqual(sent);
});

test.each([
  ["mending", { "new.mjs": "export default (" }],
  ["writing", {}],
])("%s a new module brings in the edit that was refused for it", async (_, files) => {
  const run = watch({ in: stdin, out: { use: "log-out", from: "in" } }, files);
  await run.ask(1);
  const added = { use: "./new.mjs", from: "in" };
  await run.save("flow.yaml", { nodes: { in: stdin, added, out: { use: "log-out", from: "added" } } });
  expect(run.output.stderr).toMatch(/was refused/);
  await run.save("new.mjs", COUNT);
  expect(await run.ask(2)).toEqual({ n: 2, count: 1 });
});
