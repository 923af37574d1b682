import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import {
  type CableParams,
  type InputCable,
  type InputEvents,
  type OutputCable,
  reportBack,
  reportLost,
} from "./cable.ts";

/** Not a literal in the import, so that Tutti builds without it. */
const PACKAGE = "@julusian/midi";
/** The package tells of no unplugging, so the list of ports is watched. */
const WATCH_MS = 250;
/** Linux and Windows end a port's name with numbers that may differ each time that it is plugged in. */
const PLACE_IN_NAME = / \d+(?::\d+)?$/;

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

function loadPackage(): Promise<MidiPackage> {
  return import(PACKAGE).catch((error: NodeJS.ErrnoException) => {
    const trouble =
      error.code === "ERR_MODULE_NOT_FOUND" ? "is not installed" : `does not load (${error.message})`;
    const advice = `Run "npm install ${PACKAGE}", or set path to a raw device such as /dev/snd/midiC1D0`;
    throw new FaultError(
      "device-failed",
      `MIDI ports need the package ${PACKAGE}, which ${trouble}. ${advice}`,
    );
  });
}

/** A port that is opened again when it comes back after being unplugged. */
class SystemPort<P extends Port> {
  /** Absent while it is unplugged. */
  current: P | undefined;
  private readonly context: NodeContext<CableParams>;
  private readonly create: () => P;
  private readonly onBack: () => void;
  /** Never opened, and only asked for the list. */
  private readonly lister: P;
  private name: string;
  /** How many ports had this name but for its numbers, and which of them this was. */
  private readonly among: { readonly count: number; readonly place: number };
  private readonly timer: NodeJS.Timeout;

  constructor(context: NodeContext<CableParams>, create: () => P, onBack: () => void) {
    this.context = context;
    this.create = create;
    this.onBack = onBack;
    try {
      this.lister = create();
    } catch (error) {
      const message = `this machine has no sound device that offers MIDI (${messageOf(error)})`;
      throw new FaultError("device-failed", message, { cause: error });
    }
    try {
      const names = this.names();
      const index = choosePort(names, context.params.device);
      this.name = names[index] as string;
      const alike = this.alike(names);
      this.among = { count: alike.length, place: alike.indexOf(index) };
      this.open(index);
    } catch (error) {
      this.lister.destroy();
      if (error instanceof FaultError) throw error;
      throw new FaultError("device-failed", `the MIDI port does not open (${messageOf(error)})`, {
        cause: error,
      });
    }
    this.timer = setInterval(() => this.watch(), WATCH_MS);
  }

  lose(cause: string): void {
    this.current?.destroy();
    this.current = undefined;
    reportLost(this.context, this.name, cause);
  }

  close(): void {
    clearInterval(this.timer);
    this.current?.destroy();
    this.lister.destroy();
  }

  private names(): string[] {
    return Array.from({ length: this.lister.getPortCount() }, (_, index) => this.lister.getPortName(index));
  }

  private alike(names: readonly string[]): number[] {
    const stem = this.name.replace(PLACE_IN_NAME, "");
    return names.flatMap((name, index) => (name.replace(PLACE_IN_NAME, "") === stem ? index : []));
  }

  private open(index: number): void {
    const port = this.create();
    try {
      port.openPort(index);
    } catch (error) {
      port.destroy();
      throw error;
    }
    this.current = port;
  }

  private watch(): void {
    try {
      const names = this.names();
      if (this.current && names.includes(this.name)) return;
      if (this.current) this.lose("it was unplugged");
      // While one of two like devices is missing, the other must not be taken for it.
      const alike = this.alike(names);
      const byPlace = alike.length >= this.among.count ? alike[this.among.place] : undefined;
      const index = names.includes(this.name) ? names.indexOf(this.name) : byPlace;
      if (index === undefined) return;
      this.open(index);
      this.name = names[index] as string;
    } catch {
      // A port can be listed before it will open, and the list can change while it is read.
      return;
    }
    reportBack(this.context, this.name);
    this.onBack();
  }
}

export async function openInputPort(
  context: NodeContext<CableParams>,
  { onBytes, onBack }: InputEvents,
): Promise<InputCable> {
  const { Input } = await loadPackage();
  const create = (): Port => {
    const port = new Input();
    port.ignoreTypes(false, false, true);
    port.on("message", (_secondsSinceLast, bytes) => onBytes(bytes));
    return port;
  };
  return new SystemPort(context, create, onBack);
}

export async function openOutputPort(
  context: NodeContext<CableParams>,
  onBack: () => void,
): Promise<OutputCable> {
  const { Output } = await loadPackage();
  const port = new SystemPort(context, () => new Output(), onBack);
  return {
    send(bytes, onLost): void {
      try {
        port.current?.sendMessage(bytes);
      } catch (error) {
        port.lose(messageOf(error));
      }
      if (!port.current) onLost();
    },
    close: () => port.close(),
  };
}
