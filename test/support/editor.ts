import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { startTutti } from "./command.ts";

/** Starts `tutti`, and waits for the editor's address. */
export async function startEditor(cwd, args = ["ui", "flow.yaml"], env = {}, wrapper = []) {
  const command = startTutti(args, { cwd, env: { XDG_STATE_HOME: join(cwd, ".state"), ...env }, wrapper });
  const [, url] = await command.waitFor("stderr", /The editor is at (\S+)/);
  const socketUrl = url.replace("http", "ws").replace("/?", "/api/socket?");
  return { ...command, url, socketUrl, saved: (name = "flow.yaml") => readFileSync(join(cwd, name), "utf8") };
}

/** Speaks to the editor as its page does. `state` holds the newest of each part of the updates. */
export async function connectAsPage({ socketUrl }) {
  const socket = new WebSocket(socketUrl);
  onTestFinished(() => socket.terminate());
  const tell = (message) => socket.send(JSON.stringify(message));
  const page = { state: {}, heard: "", updates: 0, acknowledges: true, tell };
  const replies = new Map();
  socket.on("message", (data, isBinary) => {
    if (isBinary) return;
    page.heard += data;
    const message = JSON.parse(data);
    if (message.type === "reply") return replies.get(message.id)(message);
    page.updates++;
    Object.assign(page.state, message);
    if (page.acknowledges) tell({ type: "seen" });
  });
  await once(socket, "message");
  const ask = (command) =>
    new Promise((resolve) => {
      replies.set(replies.size, resolve);
      tell({ ...command, id: replies.size - 1 });
    });
  /** Makes a text the draft, and gives its review. */
  async function edit(text, { live = false } = {}, file = page.state.file) {
    const base = { text: file.text, version: file.version };
    const { result } = await ask({ type: "edit", serial: file.serial, text, base, live });
    return result.review ?? edit(text, { live }, result.file);
  }
  return Object.assign(page, {
    ask,
    edit,
    save: (text, base = page.state.file.version) => ask({ type: "save", text, base }),
  });
}
