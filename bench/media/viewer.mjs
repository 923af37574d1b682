// Stands in for a browser: takes every frame that a monitor offers, in a process of its own.
import WebSocket from "ws";

const socket = new WebSocket(`ws://${process.argv[2]}`);
socket.on("open", () => process.send("open"));
socket.on("message", (_, isBinary) => isBinary || socket.send("next"));
socket.on("close", () => process.exit());
