import { FaultError, messageOf } from "../../core/errors.ts";

/** Named through a variable, since users install it only if they need it. */
const PACKAGE = "serialport";

export interface PortInfo {
  readonly path: string;
  readonly manufacturer?: string;
  readonly serialNumber?: string;
  readonly vendorId?: string;
  readonly productId?: string;
}

/** What is used here of the package's bindings. */
export interface OpenPort {
  readonly fd: number | null;
  /** On Linux and macOS. */
  readonly poller?: { poll(events: number): void };
  read(buffer: Buffer, offset: number, length: number): Promise<{ bytesRead: number }>;
  write(buffer: Buffer): Promise<void>;
  drain(): Promise<void>;
  close(): Promise<void>;
}

export interface Binding {
  list(): Promise<PortInfo[]>;
  open(options: { path: string; baudRate: number } & Record<string, unknown>): Promise<OpenPort>;
}

export async function loadBinding(): Promise<Binding> {
  try {
    return (await import(PACKAGE)).SerialPort.binding;
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND";
    throw new FaultError(
      "no-serialport",
      `Serial ports need the package ${PACKAGE}, which ${isMissing ? "is not installed" : `does not load (${messageOf(error)})`}. ` +
        `Run "npm install ${PACKAGE}" where Tutti is installed.`,
    );
  }
}

export interface PortListing {
  readonly path: string;
  readonly maker: string | undefined;
  /** The USB vendor and product, as `2341:0043`. */
  readonly id: string | undefined;
  readonly serial: string | undefined;
}

export async function listPorts(binding: Binding): Promise<PortListing[]> {
  const ports = await binding.list().catch((error) => {
    const cause =
      error.code === "ENOENT" ? "that needs the program udevadm, from the package udev" : messageOf(error);
    throw new FaultError("cannot-list-ports", `Serial ports cannot be listed: ${cause}.`);
  });
  return ports.map(({ path, manufacturer, vendorId, productId, serialNumber }) => ({
    path,
    maker: manufacturer,
    id: vendorId && `${vendorId}:${productId}`.toLowerCase(),
    serial: serialNumber,
  }));
}

/** A device may come back from an unplug under another path, so it is looked up for each attempt. */
export async function findDevice(binding: Binding, device: string): Promise<string> {
  const wanted = device.toLowerCase();
  const paths = (await listPorts(binding))
    .filter(
      ({ maker, id, serial }) =>
        id === wanted || serial?.toLowerCase() === wanted || maker?.toLowerCase().includes(wanted),
    )
    .map(({ path }) => path);
  if (paths.length === 1) return paths[0] as string;
  throw new Error(
    paths.length === 0
      ? "no port matches it"
      : `it matches ${paths.join(" and ")}. Name it by its serial number`,
  );
}
