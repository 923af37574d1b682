/** The page's side of the protocol in ../phone.ts. `PEERS` is set before it. */
export const LINK_SCRIPT = `
const PING_MS = 500;
const LOST_AFTER_MS = 2000;
const RETRY_MS = 300;
const CLOCK_SAMPLES = 16;

const token = location.hash.slice(1);
const query = "?token=" + encodeURIComponent(token);
const servers = [...new Set([location.origin.replace("http", "ws"), ...PEERS])];

// Private browsing may refuse storage, and the page works without it.
function stored(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(name, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(name)) ?? undefined;
  } catch {
    return value;
  }
}

const ownName = stored("phone") ?? stored("phone", crypto.getRandomValues(new Uint32Array(1))[0].toString(36));
const phone = new URLSearchParams(location.search).get("phone")?.replace(/\\p{C}/gu, "").slice(0, 40) || ownName;

/** What each control shows, by the server's word. It is offered back to a server that may know less. */
export let entries = stored("entries " + token) ?? {};

let listener;
let link;
let nextId = 0;
let saving;

function learn(news) {
  entries = { ...entries, ...news };
  saving ??= setTimeout(() => {
    saving = undefined;
    stored("entries " + token, movedEntries());
  }, 100);
}

function movedEntries() {
  return Object.fromEntries(Object.entries(entries).filter(([, entry]) => entry.version > 0));
}

/** The quickest round trip tells the clock best. One that cannot agree with it means that this phone has slept. */
function setClock(own, { sent, now }) {
  const trip = performance.now() - sent;
  const sample = { trip, offset: now - sent - trip / 2 };
  const agrees = (other) => Math.abs(other.offset - sample.offset) <= (other.trip + trip) / 2 + 5;
  own.samples = [...own.samples.filter(agrees), sample].slice(-CLOCK_SAMPLES);
  own.offset = own.samples.reduce((a, b) => (b.trip < a.trip ? b : a)).offset;
}

function hear(own, message) {
  own.heardAt = performance.now();
  if (message.type === "welcome") {
    entries = {};
    learn(message.entries);
    listener.onWelcome(message);
  } else if (message.type === "pong") {
    setClock(own, message);
    if (!own.isLive) listener.onLive();
    own.isLive = true;
  } else {
    learn(message.entries);
    own.waiting.get(message.id)?.(message.taken);
    own.waiting.delete(message.id);
    listener.onEntries(Object.keys(message.entries));
  }
}

async function hasWrongToken() {
  const answer = await fetch("token" + query, { signal: AbortSignal.timeout(LOST_AFTER_MS) });
  return (await answer.text()) === "wrong";
}

/** Each server has a loop of its own, so that one which has gone silent does not hold up the others. */
function connect(server) {
  const again = (delay = RETRY_MS) => setTimeout(() => connect(server), delay);
  if (link) return again();
  const socket = new WebSocket(server + "/" + query);
  const own = { socket, heardAt: performance.now(), samples: [], waiting: new Map(), isLive: false };
  const ping = () => socket.send(JSON.stringify({ type: "ping", sent: performance.now() }));
  const watch = setInterval(() => {
    if (performance.now() - own.heardAt > LOST_AFTER_MS) end();
    else if (link === own) ping();
  }, PING_MS);
  async function end() {
    clearInterval(watch);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    if (link === own) {
      link = undefined;
      listener.onLost(false);
      for (const settle of own.waiting.values()) settle(undefined);
    } else if (!link && server === servers[0]) {
      const isRefused = await hasWrongToken().catch(() => false);
      if (!link) listener.onLost(isRefused);
      if (isRefused) return again(10 * RETRY_MS);
    }
    again();
  }
  socket.onclose = end;
  socket.onmessage = ({ data }) => hear(own, JSON.parse(data));
  socket.onopen = () => {
    if (link) return end();
    link = own;
    own.heardAt = performance.now();
    socket.send(JSON.stringify({ type: "hello", phone, entries: movedEntries() }));
    ping();
  };
}

/**
 * Sends an input now or never. \`settle\` hears true if it was acted on, false if it was not, and undefined if the
 * link broke before that was known.
 */
export function send(control, value, happenedAt, settle) {
  if (!link?.isLive) return settle?.(false);
  const id = settle && nextId++;
  if (settle) link.waiting.set(id, settle);
  link.socket.send(JSON.stringify({ type: "input", control, value, id, at: happenedAt + link.offset }));
}

export function start(page) {
  listener = page;
  addEventListener("hashchange", () => location.reload());
  servers.forEach(connect);
}
`;
