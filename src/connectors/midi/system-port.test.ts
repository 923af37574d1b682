import { EventEmitter } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connectorContext } from "../../../test/support/connector.ts";
import { listenToMidi, openPlayer } from "./connection.ts";

/** As in RtMidi, a port stays with the device that it opened, and says nothing when that is unplugged. */
const system = { devices: [], ports: new Set() };

class Port extends EventEmitter {
  getPortCount = () => system.devices.length;
  getPortName = (index) => system.devices[index].name;
  ignoreTypes() {}
  sendMessage = (bytes) => this.device.played.push(bytes);
  destroy = () => system.ports.delete(this);
  constructor() {
    super();
    system.ports.add(this);
  }
  openPort(index) {
    if (system.devices[index].isBusy) throw new Error("Internal RtMidi error");
    this.device = system.devices[index];
  }
}

vi.doMock("@julusian/midi", () => ({ Input: Port, Output: Port }));

function plugIn(name) {
  const device = {
    name,
    played: [],
    play(...bytes) {
      for (const port of system.ports) if (port.device === device) port.emit("message", 0, bytes);
    },
    unplug: () => system.devices.splice(system.devices.indexOf(device), 1),
  };
  system.devices.push(device);
  return device;
}

beforeEach(() => {
  vi.useFakeTimers();
  system.devices = [];
});
afterEach(() => vi.useRealTimers());

test("midi-in hears a keyboard that comes back under another number, and is slow to open", async () => {
  plugIn("Midi Through:Midi Through Port-0 14:0");
  const first = plugIn("Keystation:Keystation MIDI 1 20:0");
  const setStatus = vi.fn();
  const { context, told, close } = connectorContext({ device: "keyst" }, { setStatus });
  await listenToMidi(context);
  first.play(0xfa, 0x90, 60);
  first.unplug();
  vi.advanceTimersByTime(2_000);
  const second = Object.assign(plugIn("Keystation:Keystation MIDI 1 24:0"), { isBusy: true });
  vi.advanceTimersByTime(1_000);
  expect(setStatus.mock.calls).toEqual([["offline"]]);
  second.isBusy = false;
  vi.advanceTimersByTime(250);
  second.play(100, 0xfc);
  expect(told.emitted.map(({ value }) => value.type)).toEqual(["start", "stop"]);
  expect([setStatus.mock.calls, told.warnings.length]).toEqual([[["offline"], []], 1]);
  await close();
  expect([system.ports.size, vi.getTimerCount()]).toEqual([0, 0]);
});

test("midi-out does not take a like device for the one that was unplugged", async () => {
  const [other, own] = [plugIn("Synth 20:0"), plugIn("Synth 24:0")];
  const { context, told } = connectorContext({ device: "24:0", channel: 1 });
  const player = await openPlayer(context);
  player.play([60, 62].map((note) => ({ type: "note-on", note })));
  own.unplug();
  vi.advanceTimersByTime(1_000);
  player.play({ type: "note-off", note: 60 });
  const back = plugIn("Synth 28:0");
  vi.advanceTimersByTime(250);
  expect([other.played, back.played]).toEqual([[], [[0x80, 60, 0]]]);
  await player.close();
  expect(back.played.at(-1)).toEqual([0x80, 62, 0]);
  expect(told.drops).toEqual([{ reason: "offline" }]);
});
