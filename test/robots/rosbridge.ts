import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

/**
 * Stands in for rosbridge_suite's server, with its habits: it refuses in silence a subscription to a topic that it
 * does not know, and a message on one that was not advertised on that connection.
 */
export async function startRosbridge(topics = []) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const [known, heard, published] = [new Set(topics), [], []];
  const subscriptions = new Map();
  server.on("connection", (socket) => {
    const advertised = new Set();
    socket.on("close", () => subscriptions.delete(socket));
    socket.on("message", (bytes) => {
      const packet = JSON.parse(bytes);
      const { op, topic, type, msg } = packet;
      heard.push(packet);
      if (op === "subscribe" && (type || known.has(topic))) subscriptions.set(socket, topic);
      if (op === "advertise") advertised.add(topic);
      if (op === "publish" && advertised.has(topic)) published.push(msg);
    });
  });
  const cut = () => {
    subscriptions.clear();
    for (const socket of server.clients) socket.terminate();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  await once(server, "listening");
  const send = (topic, ...packets) => {
    for (const [socket, wanted] of subscriptions)
      for (const packet of wanted === topic ? packets : []) socket.send(packet);
  };
  return {
    url: `ws://127.0.0.1:${server.address().port}`,
    ...{ known, heard, published, subscriptions, cut, send },
    publish: (topic, msg) => send(topic, JSON.stringify({ op: "publish", topic, msg })),
  };
}
