export interface CableParams {
  readonly device: string | undefined;
  readonly path: string | undefined;
}

export interface InputCable {
  close(): void;
}

export interface OutputCable {
  send(bytes: number[]): void;
  close(): void | Promise<void>;
}
