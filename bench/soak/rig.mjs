// Four peers and a broker that run the two workflows, and the harm that can be done to them.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, until } from "../mesh/children.mjs";
import { lastTimeIn } from "./audit.mjs";
import { Broker, descendantCounter, Peer, tutti } from "./processes.mjs";
import { WORKFLOWS } from "./workflows.mjs";

/** Half of the default `hold`, so that the promise applies. */
const LONGEST_FAULT_MS = 5_000;
/** A reading that was sent just before an outage may be caught by it on the way. */
const IN_FLIGHT_MS = 1_000;

export class Rig {
  /** When `mqtt-in` may have been cut off. */
  outages = [];
  editions = 0;
  surprises = [];
  /** How many nodes were on a peer as it came to harm. */
  nodesHarmed = 0;
  /** By peer, as of its last measurement. */
  processorSeconds = new Map();

  constructor(setting, random) {
    const { folder } = setting;
    const worker = (name) => new Peer(name, folder, ["--tag", "work", "--allow", "exec:cat"]);
    Object.assign(this, { setting, folder, random });
    this.home = new Peer("home", folder, ["--tag=home", "--allow=write:ledgers", "--allow=net:127.0.0.1:*"]);
    /** Frozen but never killed, so that a leak has time to show. */
    this.survivor = worker("survivor");
    this.mortals = [worker("mortal-1"), worker("mortal-2")];
    this.peers = [this.home, this.survivor, ...this.mortals];
    this.countDescendants = descendantCounter(this.peers);
  }

  async start() {
    const { folder, home } = this;
    mkdirSync(join(folder, "ledgers"));
    // A copy, so that a rebuild in the meantime changes nothing.
    cpSync(join(import.meta.dirname, "../../dist"), join(folder, "dist"), { recursive: true });
    symlinkSync(join(import.meta.dirname, "../../node_modules"), join(folder, "node_modules"));
    cpSync(join(import.meta.dirname, "../../package.json"), join(folder, "package.json"));
    cpSync(join(import.meta.dirname, "operators"), join(folder, "operators"), { recursive: true });
    await tutti(folder, "keygen", "mesh.key");
    this.broker = new Broker(folder, await freePort());
    await this.broker.start();
    for (const peer of this.peers) await peer.start(peer === home ? undefined : home);
    for (const name of Object.keys(WORKFLOWS)) await this.deploy(name);
  }

  pick(choices) {
    return choices[Math.floor(this.random() * choices.length)];
  }

  /** Runs a command against any one of the peers. One that fails gives nothing, and counts against the soak. */
  async attempt(...args) {
    try {
      const said = await tutti(
        this.folder,
        ...args,
        "--key",
        "mesh.key",
        "--join",
        this.pick(this.peers).address,
      );
      if (said.stdout || said.stderr) return said;
      throw new Error(`tutti ${args[0]} said nothing.`);
    } catch ({ message }) {
      console.error(message.trim());
      this.surprises.push(`${new Date().toISOString()} ${message.trim()}`);
      return undefined;
    }
  }

  command(...args) {
    return until(`tutti ${args[0]} to succeed`, () => this.attempt(...args));
  }

  async deploy(name) {
    const workflow = WORKFLOWS[name]({
      ...this.setting,
      brokerUrl: this.broker.url,
      edition: ++this.editions,
    });
    writeFileSync(join(this.folder, `${name}.json`), JSON.stringify(workflow, null, 2));
    await this.command("deploy", `${name}.json`);
  }

  /** Waits until both workflows have delivered something that was sensed from now on. */
  async recovery() {
    const now = Date.now() * 1000;
    for (const output of ["echo", "picture", "wanted"]) {
      await until(`results from ${output}`, () => lastTimeIn(this.folder, output) > now, 200);
    }
  }

  async withOutage(cause) {
    const fromMs = Date.now() - IN_FLIGHT_MS;
    const told = await cause();
    await this.recovery();
    this.outages.push({ fromMs, toMs: Date.now() });
    return told;
  }

  /** To harm an idle peer would prove little. */
  async busiestOf(peers) {
    const { workflows } = JSON.parse((await this.command("status", "--json")).stdout);
    const owners = workflows.flatMap(({ nodes }) => Object.values(nodes).map(({ peer }) => peer));
    const loads = peers.map((peer) => ({ peer, nodes: owners.filter((id) => id === peer.id).length }));
    const busiest = loads.reduce((most, load) => (load.nodes > most.nodes ? load : most));
    this.nodesHarmed += busiest.nodes;
    return busiest;
  }

  async lapse() {
    const ms = Math.round(LONGEST_FAULT_MS * this.random());
    await sleep(ms);
    return `${ms} ms`;
  }

  async restartPeer(signal) {
    const { peer, nodes } = await this.busiestOf(this.mortals);
    await peer.end(signal);
    const lapse = await this.lapse();
    await peer.start(this.pick(this.peers.filter((other) => other !== peer)));
    return `${peer.name}, with ${nodes} nodes, for ${lapse}`;
  }

  /** Each gives a few words on what it did. */
  faults = {
    kill: () => this.restartPeer("SIGKILL"),
    leave: () => this.restartPeer("SIGTERM"),
    freeze: async () => {
      const { peer, nodes } = await this.busiestOf([this.survivor, ...this.mortals]);
      peer.child.kill("SIGSTOP");
      const lapse = await this.lapse();
      peer.child.kill("SIGCONT");
      return `${peer.name}, with ${nodes} nodes, for ${lapse}`;
    },
    reload: async () => {
      const name = this.pick(Object.keys(WORKFLOWS));
      await (name === "smart-room" ? this.withOutage(() => this.deploy(name)) : this.deploy(name));
      return name;
    },
    broker: () =>
      this.withOutage(async () => {
        await this.broker.end("SIGKILL");
        const lapse = await this.lapse();
        await this.broker.start();
        return `down for ${lapse}`;
      }),
  };

  async measure() {
    const figures = [];
    for (const peer of this.peers) {
      const { processorSeconds, ...held } = await peer.measure();
      this.processorSeconds.set(peer.id, processorSeconds);
      figures.push(held);
    }
    const [home, survivor] = figures;
    return { home, survivor, all: { children: await this.countDescendants() } };
  }

  async stop() {
    for (const name of Object.keys(WORKFLOWS)) await this.attempt("stop", name);
    for (const service of [...this.peers.toReversed(), this.broker]) await service.end("SIGTERM");
  }
}
