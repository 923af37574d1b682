import type { NodeContext } from "../../core/context.ts";

export interface CableParams {
  readonly device: string | undefined;
  readonly path: string | undefined;
}

export interface InputEvents {
  onBytes(bytes: Uint8Array | number[]): void;
  /** The device is open again, after being unplugged. */
  onBack(): void;
}

export interface InputCable {
  close(): void;
}

export interface OutputCable {
  /** `onLost` runs, at once or later, if the device is gone before it has taken the message. */
  send(bytes: number[], onLost: () => void): void;
  close(): void | Promise<void>;
}

export function reportLost(context: NodeContext<unknown>, name: string, cause: string): void {
  context.warn(`lost ${name}: ${cause}. It will be opened again when it is back`);
  context.setStatus("offline");
}

export function reportBack(context: NodeContext<unknown>, name: string): void {
  context.note(`${name} is back`);
  context.setStatus();
}
