export const KINDS = ["any", "number", "boolean", "text", "record", "video", "audio"] as const;

/** What a port carries. `any` may be wired to and from every kind. */
export type Kind = (typeof KINDS)[number];

export interface VideoFrame {
  readonly width: number;
  readonly height: number;
  readonly format: "rgb24" | "gray8";
  /** Rows from the top, with no padding. */
  readonly data: Uint8Array;
}

export interface AudioBlock {
  /** Samples a second. */
  readonly rate: number;
  readonly channels: readonly Float32Array[];
}
