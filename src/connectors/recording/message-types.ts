import { FieldDescriptorProto_Type as Type } from "@bufbuild/protobuf/wkt";
import { ProtobufType } from "./protobuf.ts";

/** A packed value. In Foxglove's types it holds what they cannot, at numbers far from their own fields. */
export interface Packed {
  readonly tuttiJson: string;
  readonly tuttiArrays: Uint8Array;
}

const PACKED = { tutti_json: [1000, Type.STRING], tutti_arrays: [1001, Type.BYTES] } as const;

export const PACKED_VALUE = new ProtobufType<Packed>("tutti.Value", PACKED);

export const RAW_IMAGE = new ProtobufType<
  Packed & {
    width: number;
    height: number;
    encoding: string;
    step: number;
    data: Uint8Array;
    frameId: string;
  }
>("foxglove.RawImage", {
  width: [2, Type.FIXED32],
  height: [3, Type.FIXED32],
  encoding: [4, Type.STRING],
  step: [5, Type.FIXED32],
  data: [6, Type.BYTES],
  frame_id: [7, Type.STRING],
  ...PACKED,
});

export const COMPRESSED_IMAGE = new ProtobufType<
  Packed & { data: Uint8Array; format: string; frameId: string }
>("foxglove.CompressedImage", {
  data: [2, Type.BYTES],
  format: [3, Type.STRING],
  frame_id: [4, Type.STRING],
  ...PACKED,
});

export const RAW_AUDIO = new ProtobufType<
  Packed & { data: Uint8Array; format: string; sampleRate: number; numberOfChannels: number }
>("foxglove.RawAudio", {
  data: [2, Type.BYTES],
  format: [3, Type.STRING],
  sample_rate: [4, Type.FIXED32],
  number_of_channels: [5, Type.FIXED32],
  ...PACKED,
});
