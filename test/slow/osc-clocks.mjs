// Sends bundles from liblo with wrong clocks to the built command, on loopback and with no setting for them.
// Needs python3 and liblo, and a machine that never holds a process up for the 100 ms of `lateness`.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const COMMAND = fileURLToPath(new URL("../../dist/tutti.js", import.meta.url));
const SECONDS_FROM_1900 = 2_208_988_800;

const SENDER = `
import ctypes as c, ctypes.util, sys, time
lo = c.CDLL(ctypes.util.find_library("lo"))
class Tag(c.Structure):
    _fields_ = [("seconds", c.c_uint32), ("fraction", c.c_uint32)]
for make in (lo.lo_address_new, lo.lo_bundle_new, lo.lo_message_new):
    make.restype = c.c_void_p
address = c.c_void_p(lo.lo_address_new(b"127.0.0.1", sys.argv[1].encode()))
for n in range(40):
    now = time.time() + float(sys.argv[2])
    bundle = c.c_void_p(lo.lo_bundle_new(Tag(int(now), int(now % 1 * 2**32))))
    for path in (b"/accel", b"/gyro"):
        message = c.c_void_p(lo.lo_message_new())
        lo.lo_message_add_int32(message, n)
        lo.lo_bundle_add_message(bundle, path, message)
    lo.lo_send_bundle(address, bundle)
    time.sleep(0.05)
`;

const probe = createSocket("udp4");
await once(probe.bind(0, "127.0.0.1"), "listening");
const { port } = probe.address();
probe.close();

const cwd = mkdtempSync(join(tmpdir(), "tutti-"));
const nodes = {
  accel: { use: "osc-in", with: { port, address: "/accel" } },
  gyro: { use: "osc-in", with: { port, address: "/gyro" } },
  both: { from: ["accel", "gyro"], window: "10ms" },
  quiet: { use: "timeout", from: "accel", with: { after: "300ms" } },
  out: { use: "log-out", from: "both" },
};
writeFileSync(join(cwd, "flow.json"), JSON.stringify({ nodes }));

const OFFSETS = {
  "is right": SECONDS_FROM_1900,
  "is 0.4 s slow": SECONDS_FROM_1900 - 0.4,
  "is 2 s slow": SECONDS_FROM_1900 - 2,
  "counts from boot": 100 - Date.now() / 1_000,
};

try {
  for (const [clock, offset] of Object.entries(OFFSETS)) {
    const run = spawn(process.execPath, [COMMAND, "run", "flow.json", "--stats", "stats.json"], {
      cwd,
      timeout: 60_000,
    });
    let [printed, logged] = ["", ""];
    run.stdout.on("data", (text) => (printed += text));
    run.stderr.on("data", (text) => (logged += text));
    while (!/gyro: /.test(logged) && run.exitCode === null && !run.killed) await sleep(20);
    await promisify(execFile)("python3", ["-c", SENDER, String(port), String(offset)]);
    await sleep(1_000);
    run.kill("SIGINT");
    await once(run, "close");
    const pairs = printed
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line).value);
    const fused = pairs.filter(({ accel, gyro }) => accel.args[0] === gyro.args[0]).length;
    const silences = JSON.parse(readFileSync(join(cwd, "stats.json"), "utf8")).nodes.quiet.ports.silent;
    const isTold = /warning: .*127\.0\.0\.1/.test(logged);
    console.log(`A clock that ${clock}: ${fused} of 40 fused, and ${silences} silence.`);
    assert.deepEqual(
      { fused, silences, isTold },
      { fused: 40, silences: 1, isTold: clock !== "is right" },
      logged,
    );
  }
} finally {
  rmSync(cwd, { recursive: true });
}
