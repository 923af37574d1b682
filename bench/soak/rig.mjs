// Three peers and a broker that run the show, and the harm that can be done to them.
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, until } from "../mesh/children.mjs";
import { output } from "../programs.mjs";
import { Broker, descendantCounter, Peer, tutti } from "./processes.mjs";
import { ROOM_OPERATORS } from "./room.mjs";
import { interval, show } from "./show.mjs";
import { Venue } from "./venue.mjs";

const ROOT = join(import.meta.dirname, "../..");
/** Under half of the default `hold`, so that the promise applies. */
const LONGEST_FAULT_MS = 4_000;
const PORT_VARIABLES = { show: "SHOW_PORT", steady: "STEADY_PORT" };

/**
 * `show` may run on any peer, and is audited. `steady` is the same show, kept on the `elder`. That peer is only
 * frozen until the last round, so that its threads and those nodes have the whole run in which to leak.
 */
export class Rig {
  editions = 0;
  surprises = [];
  /** The show's nodes, as `status` last gave them. */
  nodes = {};

  constructor(setting, random) {
    Object.assign(this, { setting, folder: setting.folder, random });
  }

  async start(newRandom) {
    const { folder } = this;
    this.#furnish();
    await tutti(folder, "keygen", "mesh.key");
    this.broker = new Broker(folder, await freePort());
    await this.broker.start();
    this.peers = [];
    for (const name of ["elder", "second", "third"]) {
      const variables = {};
      for (const variable of Object.values(PORT_VARIABLES)) variables[variable] = await freePort();
      const grants = [
        "net:127.0.0.1:*",
        "read:clip.avi",
        ...(this.setting.model ? [`read:${dirname(this.setting.model)}`] : []),
      ];
      const flags = ["--tag", name, ...grants.flatMap((grant) => ["--allow", grant])];
      const peer = new Peer(name, folder, `127.0.0.1:${await freePort()}`, flags, variables);
      await peer.start(this.peers);
      this.peers.push(peer);
    }
    [this.elder] = this.peers;
    this.countDescendants = descendantCounter(this.peers);
    this.venues = Object.keys(PORT_VARIABLES).map((name) => new Venue(name, newRandom()));
    [this.venue, this.steady] = this.venues;
    for (const venue of this.venues) {
      const ports = this.peers.map(({ variables }) => variables[PORT_VARIABLES[venue.name]]);
      await venue.open(this.broker.url, ports);
      await this.#deployShow(venue);
    }
    if (this.surprises.length > 0) throw new Error(this.surprises.join("\n"));
    await this.recovery();
  }

  /** Copies, so that a rebuild in the meantime changes nothing. */
  #furnish() {
    const { folder, video, fps } = this.setting;
    for (const name of ["dist", "package.json"])
      cpSync(join(ROOT, name), join(folder, name), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
    cpSync(ROOM_OPERATORS, join(folder, "operators"), { recursive: true });
    cpSync(join(import.meta.dirname, "probe.cjs"), join(folder, "probe.cjs"));
    const small = ["-t", "20", "-vf", `fps=${fps},scale=384:-2`, "-q:v", "3", "-an"];
    output("ffmpeg", "-v", "error", "-i", video, ...small, join(folder, "clip.avi"));
  }

  pick(choices) {
    return choices[Math.floor(this.random() * choices.length)];
  }

  /** A command that fails gives nothing, and counts against the soak. */
  async command(...args) {
    const joins = this.peers.flatMap(({ address }) => ["--join", address]);
    try {
      return await tutti(this.folder, ...args, "--key", "mesh.key", ...joins);
    } catch ({ message, killed }) {
      this.surprises.push(killed ? `tutti ${args.join(" ")} hung.` : message);
    }
  }

  async #deploy(workflow) {
    const file = `${workflow.name}.json`;
    writeFileSync(join(this.folder, file), JSON.stringify(workflow, null, 2));
    await this.command("deploy", file);
  }

  #deployShow({ name, sacnPort, token }) {
    const { model, fps } = this.setting;
    const [url, edition, portVariable] = [this.broker.url, this.editions++, PORT_VARIABLES[name]];
    const where = name === "steady" ? this.elder.name : undefined;
    return this.#deploy(show({ name, url, edition, sacnPort, token, portVariable, model, fps, where }));
  }

  /** Waits until the shows give results, and the mesh could lose another peer. */
  async recovery() {
    for (const venue of this.venues) await venue.whenLive();
    const isWhole = async () => {
      const { stdout = "{}" } = (await this.command("status", "--json")) ?? {};
      this.nodes = JSON.parse(stdout).workflows?.find(({ name }) => name === "show")?.nodes ?? {};
      const isPlaced = Object.values(this.nodes).every(({ peer }) => peer);
      return isPlaced && this.nodes.button?.standbys.length === 2;
    };
    await until("an owner for each node, and two standbys", isWhole, 500);
  }

  nodesOn({ id }) {
    return Object.keys(this.nodes).filter((name) => this.nodes[name].peer === id);
  }

  /** Mostly the owner of some node, since to harm an idle peer proves less. Never the elder. */
  victim() {
    const mortals = this.peers.filter((peer) => peer !== this.elder);
    const owners = mortals.flatMap((peer) => this.nodesOn(peer).map(() => peer));
    return this.pick(owners.length > 0 && this.random() < 0.85 ? owners : mortals);
  }

  async #restart(peer, signal) {
    await peer.end(signal);
    await sleep(LONGEST_FAULT_MS * this.random() ** 2);
    await peer.start(this.peers);
  }

  kill(peer) {
    return this.#restart(peer, "SIGKILL");
  }

  leave(peer) {
    return this.#restart(peer, "SIGTERM");
  }

  async freeze({ child }, ms = LONGEST_FAULT_MS * this.random()) {
    child.kill("SIGSTOP");
    await sleep(ms);
    child.kill("SIGCONT");
  }

  /** Long enough for the others to take all of its nodes. */
  displace(peer) {
    return this.freeze(peer, LONGEST_FAULT_MS);
  }

  redeploy() {
    return this.#deployShow(this.venue);
  }

  deployInterval() {
    return this.#deploy(interval(this.broker.url));
  }

  /** Gives the milliseconds that it took. */
  async stopWorkflow(name) {
    const startMs = performance.now();
    const { stderr = "" } = (await this.command("stop", name)) ?? {};
    if (stderr.includes("has not ended")) this.surprises.push(stderr);
    return performance.now() - startMs;
  }

  async stopSteady() {
    this.venues = [this.venue];
    await this.stopWorkflow("steady");
    await this.steady.close();
  }

  async stop() {
    await this.stopWorkflow("show");
    await this.venue.close();
    for (const service of [...this.peers, this.broker]) await service.end("SIGTERM");
  }
}
