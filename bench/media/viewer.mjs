// Stands in for a browser: takes every frame that a monitor offers, in a process of its own. It tells how many when asked.
import { WebSocket } from "../web-socket.mjs";

const socket = new WebSocket(`ws://${process.argv[2]}`);
let frames = 0;
socket.on("open", () => process.send("open"));
socket.on("message", (_, isBinary) => (isBinary ? frames++ : socket.send("next")));
process.on("message", () => process.send(frames));
