import { WebSocket } from "../web-socket.mjs";

const PING_MS = 250;
const LOST_AFTER_MS = 2_000;

/** Stands in for a panel's page: it follows the panel from port to port, and sends each input now or never. */
export class Phone {
  /** Each input that was sent, with `taken` once the panel has answered. */
  inputs = [];
  #entries = {};
  #link;
  #sockets = new Map();

  constructor(ports, token) {
    this.timer = setInterval(() => {
      for (const [port, socket] of this.#sockets) {
        if (performance.now() - socket.heardAtMs > LOST_AFTER_MS) this.#drop(port);
      }
      if (this.#link) this.#tell({ type: "ping", sent: 0 });
      else for (const port of ports) if (!this.#sockets.has(port)) this.#call(port, token);
    }, PING_MS);
  }

  get isLive() {
    return this.#link?.offsetMs !== undefined;
  }

  /** What the panel last said that a control holds. */
  shown(control) {
    return this.#entries[control]?.value;
  }

  send(control, value) {
    if (!this.isLive) return;
    const id = this.inputs.push({ control, value }) - 1;
    this.#tell({ type: "input", control, value, id, at: performance.now() + this.#link.offsetMs });
  }

  close() {
    clearInterval(this.timer);
    for (const port of this.#sockets.keys()) this.#drop(port);
  }

  #tell(message) {
    this.#link.send(JSON.stringify(message));
  }

  #drop(port) {
    const socket = this.#sockets.get(port);
    this.#sockets.delete(port);
    if (socket === this.#link) this.#link = undefined;
    socket.removeAllListeners().on("error", () => {});
    socket.terminate();
  }

  #call(port, token) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/?token=${token}`);
    socket.heardAtMs = performance.now();
    this.#sockets.set(port, socket);
    for (const event of ["error", "close"]) socket.on(event, () => this.#drop(port));
    socket.on("open", () => {
      if (this.#link) return this.#drop(port);
      this.#link = socket;
      const moved = Object.entries(this.#entries).filter(([, { version }]) => version > 0);
      this.#tell({ type: "hello", phone: "soak", entries: Object.fromEntries(moved) });
    });
    socket.on("message", (text) => {
      const { type, now, id, taken, entries } = JSON.parse(text);
      socket.heardAtMs = performance.now();
      // A pong that was slow tells too early a time, so the quickest counts.
      if (type === "pong") socket.offsetMs = Math.max(socket.offsetMs ?? -Infinity, now - performance.now());
      if (type === "done") this.inputs[id].taken = taken;
      Object.assign(this.#entries, entries);
    });
  }
}
