// A newcomer's first steps with the built command, using nothing that only Unix has.
//   node test/slow/first-steps.mjs                   on this system
//   node test/slow/first-steps.mjs wine node.exe     with another Node
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

const ROOT = join(import.meta.dirname, "../..");
const NODE = process.argv.length > 2 ? process.argv.slice(2) : [process.execPath];
/** Windows lets one program end another only by force. Wine turns the signal into a Ctrl-C. */
const CAN_INTERRUPT = process.platform !== "win32";
const PATIENCE = { timeout: 120_000 };

const scratch = fs.mkdtempSync(join(tmpdir(), "tutti-"));
const running = new Set();
after(async () => {
  await Promise.all([...running].map((run) => run.end("SIGKILL")));
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
});

function folderWith(files = {}) {
  const path = fs.mkdtempSync(join(scratch, "café show "));
  const read = (name) => (fs.existsSync(join(path, name)) ? fs.readFileSync(join(path, name), "utf8") : "");
  const write = (name, text) => fs.writeFileSync(join(path, name), text.replaceAll("\n", "\r\n"));
  for (const [name, text] of Object.entries(files)) write(name, text);
  return { path, read, write };
}

/** Its output goes to files, since Node under Wine cannot write to a Unix pipe. */
function start(folder, ...words) {
  const output = folderWith();
  const stdio = ["ignore", ...["out", "err"].map((name) => fs.openSync(join(output.path, name), "w"))];
  const [program, ...rest] = [...NODE, join(ROOT, "dist/tutti.js"), ...words];
  const child = spawn(program, rest, { cwd: folder.path, stdio });
  for (const fd of stdio.slice(1)) fs.closeSync(fd);
  const exited = once(child, "exit").finally(() => running.delete(run));
  const run = {
    async until(check) {
      for (const deadline = Date.now() + 60_000; Date.now() < deadline && running.has(run); await sleep(20)) {
        const found = check(output.read("err"));
        if (found) return found;
      }
      assert.fail(`Waited in vain for ${check}\n${output.read("err")}`);
    },
    end: (signal) => child.kill(signal) && exited,
    async succeeds() {
      assert.equal((await exited)[0], 0, output.read("err"));
      return output.read("out");
    },
  };
  running.add(run);
  return run;
}

async function oscPeer(t) {
  const socket = createSocket("udp4");
  const heard = [];
  socket.on("message", (packet) => heard.push(packet.readInt32BE(packet.length - 4)));
  await once(socket.bind(0, "127.0.0.1"), "listening");
  t.after(() => socket.close());
  return {
    port: socket.address().port,
    /** Sends `/n` with one integer, and gives the integer that comes back. */
    async ask(run, number) {
      const [, port] = await run.until((said) => /listening .*127\.0\.0\.1:(\d+)/.exec(said));
      socket.send(Buffer.from(`/n\0\0,i\0\0\0\0\0${String.fromCharCode(number)}`), Number(port), "127.0.0.1");
      await run.until(() => heard.length > 0);
      return heard.shift();
    },
  };
}

const ADD_UP = `export default ({ args }: { args: number[] }, { state }) => {
  state.sum = (state.sum ?? 0) + args[0];
  return state.sum;
};
`;

const adder = (port, factor = 1) => `nodes:
  asked: { use: osc-in, with: { port: 0, address: /n } }
  sum: { use: ./add-up.ts, from: asked }
  scaled: { use: map, from: sum, with: { expression: "value * ${factor}" } }
  answer: { use: osc-out, from: scaled, with: { port: ${port}, address: /sum, types: i } }
`;

test("the tutorial prints what it says", PATIENCE, async () => {
  const folder = folderWith();
  const tutorial = fs.readFileSync(join(ROOT, "docs/tutorial.md"), "utf8").replaceAll("\r", "");
  let commands = 0;
  for (const [, language, title, text] of tutorial.matchAll(/^```(\w*)(?: title=(\S+))?\n(.*?)^```$/gms)) {
    if (title) folder.write(title, text);
    if (language !== "console") continue;
    const [command, ...printed] = text.split("\n");
    assert.equal(await start(folder, ...command.split(" ").slice(2)).succeeds(), printed.join("\n"));
    if (++commands === 3) break;
  }
  assert.equal(commands, 3);
});

test("log-out replaces a file, and adds to another", PATIENCE, async () => {
  const folder = folderWith({
    "in.csv": "time_ms,lux\n1,310\n2,280\n",
    "out.csv": "what an earlier run wrote, which is longer than what this one writes\n",
    "all.jsonl": '{"time":0,"value":1}\n',
    "flow.yaml": `nodes:
      light: { use: log-in, with: { path: in.csv, value: lux } }
      table: { use: log-out, from: light, with: { path: out.csv } }
      lines: { use: log-out, from: light, with: { path: all.jsonl, append: true } }`,
  });
  await start(folder, "run", "flow.yaml").succeeds();
  assert.match(folder.read("out.csv"), /^time\w*,value\n[^,]+,310\n[^,]+,280\n$/);
  assert.deepEqual(folder.read("all.jsonl").match(/\d+(?=\})/g), ["1", "310", "280"]);
});

test("OSC is answered, --watch brings in an edit, and --state outlives the run", PATIENCE, async (t) => {
  const peer = await oscPeer(t);
  const folder = folderWith({ "flow.yaml": adder(peer.port), "add-up.ts": ADD_UP });
  const first = start(folder, "run", "flow.yaml", "--watch", "--state", "state");
  assert.equal(await peer.ask(first, 1), 1);
  const saved = () => folder.read("state/flow.state");
  const before = await first.until(saved);

  folder.write("flow.yaml", adder(peer.port, 10));
  await first.until((said) => /reloaded/i.test(said));
  assert.equal(await peer.ask(first, 2), 30);
  await first.until(() => saved() !== before);
  await first.end(CAN_INTERRUPT ? "SIGINT" : "SIGKILL");
  if (CAN_INTERRUPT) await first.succeeds();

  const second = start(folder, "run", "flow.yaml", "--state", "state");
  assert.equal(await peer.ask(second, 4), 70);
  await second.end("SIGKILL");
});
