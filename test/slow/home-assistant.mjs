// Runs the built command against a real Home Assistant and mosquitto, in a network namespace that has only loopback.
// Needs Linux, the right to make a namespace, and a Python that is new enough. PYTHON names the interpreter:
//   pip install homeassistant
//   pip install $(python test/slow/home-assistant-requirements.py)
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

process.env.PATH += ":/usr/sbin";
if (process.argv[2] !== "--inside") {
  const again = ["--net", process.execPath, fileURLToPath(import.meta.url), "--inside"];
  process.exit(spawnSync("unshare", again, { stdio: "inherit" }).status ?? 1);
}
assert.deepEqual(Object.keys(networkInterfaces()), [], "this must run in a new network namespace");
execFileSync("ip", ["link", "set", "lo", "up"]);

const COMMAND = fileURLToPath(new URL("../../dist/tutti.js", import.meta.url));
const SITE = "http://127.0.0.1:8123";
const PATIENCE_MS = 180_000;
const folder = mkdtempSync(join(tmpdir(), "tutti-"));
const children = [];
let token;

function start(program, ...args) {
  const child = Object.assign(spawn(program, args, { cwd: folder }), { printed: "", logged: "" });
  child.stdout.on("data", (text) => (child.printed += text));
  child.stderr.on("data", (text) => (child.logged += text));
  children.push(child);
  return child;
}

async function end(child, signal) {
  child.kill(signal);
  await once(child, "exit");
}

/** Tries `check` until it passes, and prints how long that took. */
async function until(what, check) {
  const startMs = performance.now();
  for (;;) {
    try {
      await check();
      return console.log(`ok  ${what} (${Math.round(performance.now() - startMs)} ms)`);
    } catch (error) {
      if (performance.now() - startMs > PATIENCE_MS) throw new Error(`Failed: ${what}`, { cause: error });
      await sleep(50);
    }
  }
}

async function api(path, body) {
  const response = await fetch(SITE + path, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body instanceof URLSearchParams ? body : JSON.stringify(body),
  });
  assert(response.ok, `${path}: ${response.status} ${await response.clone().text()}`);
  return response.json();
}

function shows(what, states) {
  return until(what, async () => {
    const all = new Map((await api("/api/states")).map(({ entity_id, state }) => [entity_id, state]));
    assert.deepEqual(Object.fromEntries(Object.keys(states).map((id) => [id, all.get(id)])), states);
  });
}

// With no `default_config` it looks for no devices and fetches no alerts, and analytics are off until someone agrees.
writeFileSync(join(folder, "configuration.yaml"), "api:\nconfig:\n");
writeFileSync(
  join(folder, "broker"),
  `user ${userInfo().username}\nlistener 1883 127.0.0.1\nallow_anonymous true\n`,
);
writeFileSync(
  join(folder, "flow.yaml"),
  `nodes:
  feed: { use: log-in, with: { path: "-", live: true }, key: room }
  temperature:
    use: home-assistant-out
    from: feed
    with: { device: Gallery, value: t, unit: °C, deviceClass: temperature, discovery: { state_class: measurement } }
  occupied:
    use: home-assistant-out
    from: feed
    with: { device: Gallery, type: binary_sensor, name: "{key} occupied", value: here, deviceClass: occupancy }
  heating: { use: home-assistant-in, with: { device: Gallery, initial: false } }
  level: { use: home-assistant-in, with: { device: Gallery, type: number, max: 1, step: 0.01, initial: 0.5 } }
  scene: { use: home-assistant-in, with: { device: Gallery, type: select, options: [day, soirée], initial: day } }
  lamp: { use: home-assistant-in, with: { device: Gallery, echo: false } }
  lit: { use: home-assistant-out, from: lamp, with: { device: Gallery, type: switch, entity: lamp } }
  all: { from: [heating, level, scene], match: combine }
  out: { use: log-out, from: all }
`,
);
const startBroker = () => start("mosquitto", "-c", "broker");
const startHome = () =>
  start(process.env.PYTHON ?? "python3", "-m", "homeassistant", "--config", folder, "--skip-pip");
const startTutti = () => start(process.execPath, COMMAND, "run", "flow.yaml");

async function setUpHome() {
  await until("Home Assistant starts", () => api("/api/onboarding"));
  const client_id = `${SITE}/`;
  const user = { client_id, name: "Test", username: "test", password: "only a test", language: "en" };
  const { auth_code: code } = await api("/api/onboarding/users", user);
  const grant = new URLSearchParams({ grant_type: "authorization_code", code, client_id });
  token = (await api("/auth/token", grant)).access_token;
  await until("it is running", async () => assert.equal((await api("/api/config")).state, "RUNNING"));
  const { flow_id } = await api("/api/config/config_entries/flow", { handler: "mqtt" });
  const other_settings = { set_client_cert: false, set_ca_cert: "off", transport: "tcp" };
  const settings = { broker: "127.0.0.1", port: 1883, other_settings };
  const made = await api(`/api/config/config_entries/flow/${flow_id}`, settings);
  assert.equal(made.type, "create_entry", JSON.stringify(made));
  console.log(`Home Assistant ${(await api("/api/config")).version} has its MQTT integration.`);
}

try {
  let [broker, home, tutti] = [startBroker(), startHome()];
  await setUpHome();
  const printed = (what, value) =>
    until(what, () => assert.deepEqual(JSON.parse(tutti.printed.trim().split("\n").at(-1)).value, value));
  const call = (service, entity_id, more) => api(`/api/services/${service}`, { entity_id, ...more });

  tutti = startTutti();
  tutti.stdin.write('{"room":"hall","t":19,"here":true}\n{"room":"Küche","t":21.5,"here":false}\n');
  const states = {
    "sensor.gallery_temperature": "21.5",
    "binary_sensor.gallery_hall_occupied": "on",
    "binary_sensor.gallery_kuche_occupied": "off",
    "switch.gallery_heating": "off",
    "number.gallery_level": "0.5",
    "select.gallery_scene": "day",
    "switch.gallery_lamp": "unknown",
  };
  const gone = Object.fromEntries(Object.keys(states).map((id) => [id, "unavailable"]));
  await shows("it discovers seven entities, and shows their values", states);

  await call("switch/turn_on", "switch.gallery_heating");
  await printed("the switch reaches the workflow", { heating: true, level: 0.5, scene: "day" });
  await call("number/set_value", "number.gallery_level", { value: 0.25 });
  await call("select/select_option", "select.gallery_scene", { option: "soirée" });
  await call("switch/turn_on", "switch.gallery_lamp");
  const set = { heating: true, level: 0.25, scene: "soirée" };
  await printed("so do the number and the select", set);
  tutti.stdin.write('{"room":"hall","t":null,"here":true}\n');
  Object.assign(states, {
    "sensor.gallery_temperature": "unknown",
    "switch.gallery_heating": "on",
    "number.gallery_level": "0.25",
    "select.gallery_scene": "soirée",
    "switch.gallery_lamp": "on",
  });
  await shows("it shows the new states", states);

  await end(broker, "SIGKILL");
  await end(home, "SIGTERM");
  [broker, home] = [startBroker(), startHome()];
  await shows("all is back after it and the broker restart", states);

  await end(tutti, "SIGKILL");
  await shows("all is unavailable after kill -9", gone);
  tutti = startTutti();
  await printed("a new run starts from the controls' states", set);
  await shows("all is available again", states);
  await end(tutti, "SIGINT");
  await shows("all is unavailable after a clean end", gone);

  const log = children.map(({ logged }) => logged).join("");
  assert.deepEqual(
    log
      .match(/^.*(WARNING|ERROR).*components\.(mqtt|sensor|binary_sensor|switch|number|select).*/gm)
      ?.filter((line) => !/MQTT server|Error returned/.test(line)) ?? [],
    [],
  );
  console.log("ok  Home Assistant complained of no entity");
} catch (error) {
  for (const { spawnfile, logged } of children) console.error(`--- ${spawnfile}\n${logged.slice(-3_000)}`);
  throw error;
} finally {
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
