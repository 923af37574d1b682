import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { folderWith, startTutti, wholeJsonLines } from "../support/command.ts";
import { eventually } from "./support.ts";

export const PANEL_ADDRESS = /the panel is at (\S+)/;

/** A workflow's folder, which also stands in for the user's home. Each `start` is a run of it. */
export function showIn(nodes) {
  const cwd = folderWith({ "flow.json": { nodes } });
  return async function start(...flags) {
    const run = startTutti(["run", "flow.json", ...flags], {
      cwd,
      env: { XDG_STATE_HOME: join(cwd, "home") },
    });
    const [, address] = await run.waitFor("stderr", PANEL_ADDRESS);
    const lines = () => wholeJsonLines(run.output.stdout);
    return {
      ...run,
      cwd,
      address,
      lines,
      values: () => lines().map(({ value }) => value),
      end(signal) {
        run.child.kill(signal);
        return run.exited;
      },
    };
  };
}

export function openSocket(address, options = {}) {
  const socket = new WebSocket(address.replace("http", "ws").replace("#", "?token="), options);
  onTestFinished(() => socket.on("error", () => {}).terminate());
  return socket;
}

/** Speaks to a panel as its page does. */
export async function connectAsPhone(address, { phone = "test", entries, ...options } = {}) {
  const socket = openSocket(address, options);
  const heard = [];
  const shown = {};
  socket.on("message", (text) => {
    heard.push(JSON.parse(text));
    Object.assign(shown, heard.at(-1).entries);
  });
  const tell = (message) => socket.send(JSON.stringify(message));
  const answer = (isIt) => eventually(() => heard.find(isIt) ?? Promise.reject(new Error("no answer")));
  await once(socket, "open");
  const pings = setInterval(() => tell({ type: "ping", sent: 0 }), 500);
  socket.on("close", () => clearInterval(pings));
  tell({ type: "hello", phone, entries });
  await answer(({ type }) => type === "welcome");
  let count = 0;
  return {
    socket,
    shown,
    /** Gives whether it was acted on. */
    async input(control, value, at = Date.now()) {
      const id = count++;
      tell({ type: "input", control, value, at, id });
      return (await answer((message) => message.id === id)).taken;
    },
  };
}
