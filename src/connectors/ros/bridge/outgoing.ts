import type { VideoFrame } from "../../../core/kinds.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import { isRecord } from "../../../core/value-path.ts";
import { bytesPerPixel, checkedFrame, isFrame } from "../../../operators/media/values.ts";
import type { Jpeg } from "../../containers/jpeg.ts";
import { jsonForm } from "../../json.ts";
import { shortTypeName } from "../values.ts";

const JPEG_QUALITY = 85;
const IMAGE = "sensor_msgs/Image";
export const COMPRESSED_IMAGE = "sensor_msgs/CompressedImage";

function imageOf(frame: VideoFrame, time: Micros, type: string, jpeg: Jpeg | undefined): object {
  const { width, height, format, data } = frame;
  const since = Math.max(0, time);
  const header = {
    stamp: { sec: Math.floor(since / SECOND), nanosec: (since % SECOND) * 1_000 },
    frame_id: "",
  };
  if (jpeg) return { header, format: "jpeg", data: jpeg.encode(frame, JPEG_QUALITY) };
  if (shortTypeName(type) !== IMAGE)
    throw new Error(`A frame needs the type ${IMAGE} or ${COMPRESSED_IMAGE}.`);
  const encoding = format === "rgb24" ? "rgb8" : "mono8";
  return { header, height, width, encoding, is_bigendian: 0, step: width * bytesPerPixel(format), data };
}

/** `jpeg` is given where the type is a compressed image. */
export function messageFor(value: unknown, time: Micros, type: string, jpeg?: Jpeg): object {
  if (isFrame(value)) return imageOf(checkedFrame(value), time, type, jpeg);
  return isRecord(value) && !ArrayBuffer.isView(value) ? value : { data: value };
}

/** A replacer for `JSON.stringify`. ROS 1's rosbridge reads a time as 0 unless it has its own names. */
export function rosbridgeForm(type: string): (this: Record<string, unknown>, name: string) => unknown {
  const isRos2 = type.includes("/msg/");
  return function (name) {
    const member = this[name];
    if (member instanceof Uint8Array)
      return Buffer.from(member.buffer, member.byteOffset, member.length).toString("base64");
    const isTime =
      isRecord(member) && "nanosec" in member && Object.keys(member).sort().join() === "nanosec,sec";
    return isTime && !isRos2 ? { secs: member.sec, nsecs: member.nanosec } : jsonForm(member);
  };
}
