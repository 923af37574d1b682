import mqtt from "mqtt";
import { endlessHouse, HOUSE_TICK } from "./room-model.mjs";

/** The house's end of the broker: it publishes numbered readings, and keeps each room's last order. */
export function startHouse(url, pace, random) {
  const client = mqtt.connect(url, { reconnectPeriod: 200, queueQoSZero: false });
  const ticks = endlessHouse(random);
  const sentAtMs = [];
  const orders = new Map();
  client.on("error", () => {});
  client.on("message", (topic, payload) => orders.set(topic.split("/")[1], JSON.parse(payload)));
  client.subscribe("orders/+", { qos: 1 });
  const publishTick = () => {
    for (const reading of client.connected ? ticks.next().value : []) {
      client.publish("readings", JSON.stringify({ ...reading, serial: sentAtMs.length }));
      sentAtMs.push(Date.now());
    }
  };
  const timer = setInterval(publishTick, HOUSE_TICK / pace / 1000);
  return { sentAtMs, orders, fallSilent: () => clearInterval(timer), close: () => client.endAsync(true) };
}
