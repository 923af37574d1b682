import { FaultError, messageOf } from "../../core/errors.ts";
import type { InputCable, OutputCable } from "./cable.ts";

/** Not a literal in the import, so that Tutti builds without it. */
const PACKAGE = "@julusian/midi";

interface Port {
  getPortCount(): number;
  getPortName(index: number): string;
  openPort(index: number): void;
  destroy(): void;
}

interface MidiPackage {
  Input: new () => Port & {
    ignoreTypes(sysex: boolean, timing: boolean, activeSensing: boolean): void;
    on(event: "message", listener: (secondsSinceLast: number, bytes: number[]) => void): void;
  };
  Output: new () => Port & { sendMessage(bytes: number[]): void };
}

/** The index of the port with this name, or else of the only one whose name holds it. */
export function choosePort(names: readonly string[], device = ""): number {
  if (names.includes(device)) return names.indexOf(device);
  const fitting = names.filter((name) => name.toLowerCase().includes(device.toLowerCase()));
  if (fitting.length === 1) return names.indexOf(fitting[0] as string);
  if (names.length === 0)
    throw new FaultError("device-failed", "this machine has no MIDI ports. Is the device plugged in?");
  const trouble = fitting.length === 0 ? `no MIDI port is named "${device}"` : "several MIDI ports fit";
  throw new FaultError("device-failed", `${trouble}. Set device to one of: ${names.join(", ")}`);
}

async function openPort<P extends Port>(
  device: string | undefined,
  create: (midi: MidiPackage) => P,
): Promise<P> {
  const midi: MidiPackage = await import(PACKAGE).catch((error: NodeJS.ErrnoException) => {
    const trouble =
      error.code === "ERR_MODULE_NOT_FOUND" ? "is not installed" : `does not load (${error.message})`;
    const advice = `Run "npm install ${PACKAGE}", or set path to a raw device such as /dev/snd/midiC1D0`;
    throw new FaultError(
      "device-failed",
      `MIDI ports need the package ${PACKAGE}, which ${trouble}. ${advice}`,
    );
  });
  let port: P | undefined;
  try {
    const made = create(midi);
    port = made;
    const names = Array.from({ length: made.getPortCount() }, (_, index) => made.getPortName(index));
    made.openPort(choosePort(names, device));
    return made;
  } catch (error) {
    port?.destroy();
    if (error instanceof FaultError) throw error;
    const trouble = port
      ? "the MIDI port does not open"
      : "this machine has no sound device that offers MIDI";
    throw new FaultError("device-failed", `${trouble} (${messageOf(error)})`, { cause: error });
  }
}

export async function openInputPort(
  device: string | undefined,
  onBytes: (bytes: number[]) => void,
): Promise<InputCable> {
  const port = await openPort(device, (midi) => new midi.Input());
  port.ignoreTypes(false, false, true);
  port.on("message", (_secondsSinceLast, bytes) => onBytes(bytes));
  return { close: () => port.destroy() };
}

export async function openOutputPort(device: string | undefined): Promise<OutputCable> {
  const port = await openPort(device, (midi) => new midi.Output());
  return { send: (bytes) => port.sendMessage(bytes), close: () => port.destroy() };
}
