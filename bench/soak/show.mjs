// The workflows that the soak deploys.
import { roomNodes } from "./room.mjs";

export const CUES = 8;
/** The DMX channels, from 1. The head takes eight. */
export const CHANNELS = { scene: 1, house: 2, spot: 3 };

/** The DMX level of the channel `scene` once that many cues have been played. */
export function sceneAfter(gos) {
  return gos === 0 ? 0 : 30 * (((gos - 1) % CUES) + 1);
}

/** With `where`, all of it stays on the peers with that tag. Each peer has the panel's port in `portVariable`. */
export function show({ name, url, edition, sacnPort, token, portVariable, model, fps, where }) {
  const out = (from, topic) => ({ use: "mqtt-out", from, with: { url, topic: `${name}/out/${topic}` } });
  const list = Array.from({ length: CUES }, (_, index) => ({
    name: `cue ${index + 1}`,
    next: `cue ${((index + 1) % CUES) + 1}`,
    fade: "400ms",
    look: { scene: sceneAfter(index + 1) / 255 },
  }));
  const controls = { go: "button", house: { type: "fader", as: "house" } };
  const fixtures = {
    scene: { type: "dimmer", at: CHANNELS.scene },
    house: { type: "dimmer", at: CHANNELS.house },
    spot: { type: "head", at: CHANNELS.spot },
  };
  const nodes = {
    camera: { use: "video-in", with: { url: "clip.avi", loop: true, fps }, pin: "full" },
    found: { use: "people", from: "camera", with: { model, accelerator: "cpu" }, pin: "tiny" },
    tracks: { use: "track", from: "found" },
    crowd: { use: "map", from: "found", with: { expression: "count(people, p => p.score > 0)" } },
    seen: out("crowd", "people"),
    follow: { use: "aim", from: "tracks", with: { fixture: "spot", position: [4, 0, 5], area: [8, 6] } },

    desk: { use: "panel", with: { port: `$\{${portVariable}}`, token, peers: ["127.0.0.1"], controls } },
    cues: { use: "cues", from: "desk.go", with: { list } },
    played: { use: "./operators/count.mjs", from: "cues.cue" },
    called: out("played", "cue"),
    lights: {
      use: "sacn-out",
      from: ["cues", "follow", "desk.house"],
      with: { host: "127.0.0.1", port: sacnPort, fixtures },
    },

    ...roomNodes({ name, url, qos: 0, edition }),
    pyro: { ...out("count", "pyro"), delivery: "at-most-once" },

    clock: { use: "timer", with: { every: "250ms" } },
    beat: { use: "./operators/count.mjs", from: "clock" },
    ticks: out("beat", "tick"),
  };
  for (const node of Object.values(nodes)) node.where = where;
  return { name, nodes };
}

/** A small workflow that is deployed and stopped in each round, beside the show. */
export function interval(url) {
  const nodes = {
    clock: { use: "timer", with: { every: "50ms" } },
    beat: { use: "./operators/count.mjs", from: "clock" },
    out: { use: "mqtt-out", from: "beat", with: { url, topic: "interval" } },
  };
  return { name: "interval", nodes };
}
