import { createSocket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import mqtt from "mqtt";
import { until } from "../mesh/children.mjs";
import { gatherPackets, takenOf } from "../mesh/sacn-receiver.mjs";
import { Phone } from "./phone.mjs";
import { nextPress } from "./room.mjs";
import { CHANNELS, sceneAfter } from "./show.mjs";

const PRESS_MS = 100;
const PRESSES_FOR_A_GO = 7;
/** Longer than the lamp's timer and a cue's fade, so that what shows afterwards is final. */
const QUIET_MS = 700;

/** The devices around one show: a button, a phone, a lighting receiver, and whatever listens to the broker. */
export class Venue {
  token = "a-token-for-the-soak";
  presses = [];
  /** By topic, what has come. */
  heard = { count: [], pyro: [], tick: [], cue: [], lamp: [], people: [] };

  constructor(name, random) {
    Object.assign(this, { name, random });
  }

  async open(url, panelPorts) {
    this.receiver = createSocket("udp4");
    await once(this.receiver.bind(0, "127.0.0.1"), "listening");
    this.sacnPort = this.receiver.address().port;
    this.packets = gatherPackets(this.receiver, CHANNELS.spot + 3);
    this.client = await mqtt.connectAsync(url);
    this.client.stream.setNoDelay();
    this.client.on("message", (topic, bytes) => {
      const value = JSON.parse(bytes);
      const members = typeof value === "object" ? value : { value };
      this.heard[topic.split("/").at(-1)].push({ ...members, atMs: performance.now() });
    });
    await this.client.subscribeAsync(`${this.name}/out/#`);
    this.phone = new Phone(panelPorts, this.token);
  }

  play() {
    this.timer = setInterval(() => {
      this.presses.push(nextPress(this.presses, this.random));
      this.client.publish(`${this.name}/button`, String(this.presses.at(-1)));
      const turn = this.presses.length % PRESSES_FOR_A_GO;
      if (turn === 0) this.phone.send("go", true);
      if (turn === 3) this.phone.send("house", Math.floor(256 * this.random()) / 255);
    }, PRESS_MS);
  }

  /** Waits until the camera, the timer and the panel have all been heard from afresh. */
  async whenLive() {
    const nowMs = performance.now();
    const isFresh = (topic) => this.heard[topic].at(-1)?.atMs > nowMs;
    await until(`people in ${this.name}`, () => isFresh("people"), 50);
    await until(`a tick in ${this.name}`, () => isFresh("tick"), 50);
    await until(`the panel of ${this.name}`, () => this.phone.isLive, 50);
  }

  /** Stops playing, and gives in words whatever has not come to where it should within 10 s. */
  async rest() {
    clearInterval(this.timer);
    await sleep(QUIET_MS);
    for (let tries = 0; tries < 100 && this.#amiss().length > 0; tries++) await sleep(100);
    return this.#amiss();
  }

  async close() {
    clearInterval(this.timer);
    this.phone.close();
    this.receiver.close();
    await this.client.endAsync(true);
  }

  #amiss() {
    const newest = (topic) => Math.max(0, ...this.heard[topic].slice(-100).map(({ count }) => count));
    const { levels = [] } = takenOf(this.packets.slice(-200)).at(-1) ?? {};
    const facts = [
      ["the count of presses", newest("count"), this.presses.length],
      ["the lamp", this.heard.lamp.at(-1)?.value, false],
      ["the cue's level", levels[CHANNELS.scene - 1], sceneAfter(newest("cue"))],
      ["the fader's level", levels[CHANNELS.house - 1], Math.round(255 * this.phone.shown("house"))],
    ];
    return facts.flatMap(([what, is, due]) =>
      is === due ? [] : `${what} in ${this.name} is ${is}, not ${due}`,
    );
  }
}
