import type {
  Command,
  PageMessage,
  PictureHeading,
  Reply,
  Results,
  Update,
} from "../../src/editor/protocol.ts";
import { editor } from "./state.ts";

const RETRY_MS = 1_000;
const GONE = "The editor is not connected.";

interface Listener {
  onOpen(): void;
  onUpdate(update: Update, pictures: [string, ImageData][]): void;
}

let socket: WebSocket | undefined;
let lastId = 0;
const awaited = new Map<number, (reply: Omit<Reply, "type" | "id">) => void>();

/** Moves the token from the address bar, where a shared screen would show it, to the storage that tabs share. */
function takeToken(): string {
  const given = new URLSearchParams(location.search).get("token");
  if (given) localStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
  return encodeURIComponent(localStorage.getItem("token") ?? "");
}

function readPicture(message: ArrayBuffer): [string, ImageData] {
  const length = new DataView(message).getUint32(0);
  const heading = new TextDecoder().decode(new Uint8Array(message, 4, length));
  const { of, width, height, channels } = JSON.parse(heading) as PictureHeading;
  const pixels = new Uint8Array(message, 4 + length);
  const picture = new ImageData(width, height);
  const { data } = picture;
  const step = channels === 3 ? 1 : 0;
  for (let from = 0, to = 0; to < data.length; from += channels, to += 4) {
    data[to] = pixels[from] as number;
    data[to + 1] = pixels[from + step] as number;
    data[to + 2] = pixels[from + 2 * step] as number;
    data[to + 3] = 255;
  }
  return [of, picture];
}

export function isLinked(): boolean {
  return socket?.readyState === WebSocket.OPEN;
}

export function tell(message: PageMessage): void {
  if (isLinked()) socket?.send(JSON.stringify(message));
}

export function ask<Asked extends Command>(command: Asked): Promise<Results[Asked["type"]]> {
  if (!isLinked()) return Promise.reject(new Error(GONE));
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, ({ result, error }) =>
      error ? reject(new Error(error)) : resolve(result as never),
    );
    tell({ ...command, id: lastId });
  });
}

export function keepConnected(listener: Listener): void {
  const token = takeToken();
  const pictures: [string, ImageData][] = [];
  socket = new WebSocket(`ws://${location.host}/api/socket?token=${token}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.onOpen();
  socket.onmessage = ({ data }) => {
    if (data instanceof ArrayBuffer) return void pictures.push(readPicture(data));
    const message = JSON.parse(data) as Update | Reply;
    if (message.type === "reply") {
      awaited.get(message.id)?.(message);
      return void awaited.delete(message.id);
    }
    listener.onUpdate(message, pictures.splice(0));
    // The next update comes only after this. A hidden page draws no frames, and so is sent none.
    requestAnimationFrame(() => tell({ type: "seen" }));
  };
  socket.onclose = async () => {
    for (const settle of awaited.values()) settle({ error: GONE });
    awaited.clear();
    const answer = await fetch(`api/token?token=${token}`).catch(() => undefined);
    editor.set({ link: answer?.status === 401 ? "refused" : "lost" });
    const retry = (): void => keepConnected(listener);
    // A refused page waits until another tab has been given the new token.
    if (editor.state.link === "lost" || takeToken() !== token) setTimeout(retry, RETRY_MS);
    else addEventListener("storage", retry, { once: true });
  };
}
