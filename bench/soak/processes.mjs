// The soak's real processes: peers, the broker and commands. All are on loopback.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { PATIENCE_MS, startChild, until } from "../mesh/children.mjs";

const execute = promisify(execFile);
const POLL_MS = 100;
/** What a peer says of a bug, or of a loss that the promise does not allow. */
const SURPRISE =
  /error outside any call|Bug in Tutti|MaxListeners|malformed|Lost \d(?!.*at most once)|afresh|ended before|cannot take part/;

/** A process that can be stopped and started again. What it says goes to `NAME.log`. */
class Service {
  constructor(name, folder) {
    Object.assign(this, { name, folder, surprises: [] });
  }

  /** Gives the first line that matches `ready`. */
  launch(program, args, ready, options) {
    const child = startChild(program, args, {
      cwd: this.folder,
      stdio: ["ignore", "ignore", "pipe"],
      ...options,
    });
    let readyLine;
    let failure;
    this.child = child;
    createInterface(child.stderr).on("line", (line) => {
      appendFileSync(join(this.folder, `${this.name}.log`), `${new Date().toISOString()} ${line}\n`);
      if (ready.test(line)) readyLine ??= line;
      if (SURPRISE.test(line)) this.surprises.push(`${this.name}: ${line}`);
    });
    child.on("error", (error) => {
      failure = error;
    });
    child.on("exit", (status, signal) => {
      failure = new Error(`${this.name} ended unasked, with ${signal ?? status}. See ${this.name}.log.`);
      if (this.child === child) this.surprises.push(failure.message);
    });
    return until(`${this.name} to start`, () => (failure ? Promise.reject(failure) : readyLine), POLL_MS);
  }

  async end(signal) {
    const { child } = this;
    this.child = undefined;
    child.kill(signal);
    await until(
      `${this.name} to end on ${signal}`,
      () => child.exitCode !== null || child.signalCode,
      POLL_MS,
    );
    if (signal === "SIGTERM" && child.exitCode !== 0)
      this.surprises.push(`${this.name} ended with ${child.signalCode ?? child.exitCode} when told to stop.`);
  }
}

export class Broker extends Service {
  constructor(folder, port) {
    super("mosquitto", folder);
    this.url = `mqtt://127.0.0.1:${port}`;
    const settings = [
      `user ${userInfo().username}`,
      `listener ${port} 127.0.0.1`,
      "allow_anonymous true",
      "set_tcp_nodelay true",
    ];
    writeFileSync(join(folder, "mosquitto.conf"), settings.join("\n"));
  }

  start() {
    const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
    return this.launch("mosquitto", ["-c", "mosquitto.conf"], /running/, { env });
  }
}

export class Peer extends Service {
  /** `variables` are in its environment, and workflows may read them. */
  constructor(name, folder, address, flags, variables) {
    super(name, folder);
    Object.assign(this, { address, flags, variables });
  }

  async start(members) {
    const args = [
      ...["--expose-gc", "dist/tutti.js", "peer", "--json", "--key", "mesh.key", "--name", this.name],
      ...["--listen", this.address, "--state", `state-${this.name}`, "--operators", "operators"],
      ...members.flatMap(({ address }) => ["--join", address]),
      ...Object.keys(this.variables).flatMap((name) => ["--allow", `env:${name}`]),
      ...this.flags,
    ];
    const env = {
      ...process.env,
      ...this.variables,
      // Unlike a flag, this reaches workers that are given flags of their own.
      NODE_OPTIONS: `--require ${JSON.stringify(join(this.folder, "probe.cjs"))}`,
      // The copy of Tutti must find the optional packages that the original does.
      NODE_PATH: createRequire(import.meta.url)
        .resolve.paths("onnxruntime-node")
        .join(delimiter),
      XDG_STATE_HOME: join(this.folder, `home-${this.name}`),
    };
    const stdio = ["ignore", "ignore", "pipe", "ipc"];
    this.id = JSON.parse(await this.launch(process.execPath, args, /"ready"/, { stdio, env })).id;
  }

  /** With `snapshot`, each thread also writes its heap to a file whose name starts so. */
  async measure(snapshot) {
    this.child.send({ snapshot });
    const [figures] = await once(this.child, "message", { signal: AbortSignal.timeout(PATIENCE_MS) });
    return figures;
  }
}

export function tutti(folder, ...args) {
  const options = { cwd: folder, timeout: 2 * PATIENCE_MS };
  return execute(process.execPath, ["dist/tutti.js", ...args], options);
}

/** Gives a function that counts the peers' descendants, with those that have outlived their peer. */
export function descendantCounter(peers) {
  let known = new Set();
  return async () => {
    const { stdout } = await execute("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]);
    const living = [...stdout.matchAll(/(\d+)\s+(\d+)\s+(\S)/g)].map(([, id, parent, state]) => ({
      id: Number(id),
      parent: Number(parent),
      state,
    }));
    // An orphan that has ended waits for the system to collect it, which a container may never do.
    known = new Set(living.filter(({ id, state }) => known.has(id) && state !== "Z").map(({ id }) => id));
    const parents = new Set([...peers.map(({ child }) => child?.pid), ...known]);
    for (const parent of parents) {
      for (const { id } of living.filter((each) => each.parent === parent)) {
        parents.add(id);
        known.add(id);
      }
    }
    return known.size;
  };
}
