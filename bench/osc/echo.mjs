// Passes each packet on untouched: node echo.mjs FROM_PORT TO_PORT.
import { createSocket } from "node:dgram";

const [from, to] = process.argv.slice(2).map(Number);
const socket = createSocket("udp4");
socket.on("message", (packet) => socket.send(packet, to, "127.0.0.1"));
socket.bind(from, "127.0.0.1");
