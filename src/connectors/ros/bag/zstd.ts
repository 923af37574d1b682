import { Decompress } from "fzstd";
import { CHUNK_BYTES } from "../../containers/contents.ts";
import { FileBytes, LARGEST_RECORD_BYTES } from "../../containers/file-bytes.ts";
import { ScratchFile } from "../../scratch-file.ts";

// `ros2 bag record` can compress each message or each file. Neither need say its size, so these are streamed.

export const ZSTD_MAGIC = Buffer.of(0x28, 0xb5, 0x2f, 0xfd);
/** Fed this much at a time, the decompressor gives at most a few hundred megabytes at once. */
const SLICE_BYTES = CHUNK_BYTES / 128;

/** CDR never starts as zstd does. */
export function inflatedMessage(data: Buffer): Buffer {
  if (data.length < 4 || ZSTD_MAGIC.compare(data, 0, 4) !== 0) return data;
  const parts: Uint8Array[] = [];
  let bytes = 0;
  new Decompress((part) => {
    bytes += part.length;
    if (bytes > LARGEST_RECORD_BYTES) throw new Error("it unpacks to over 1 GiB");
    parts.push(part);
  }).push(data, true);
  return Buffer.concat(parts);
}

/** Unpacks a file into a temporary one, as far as it is sound. */
export async function inflatedFile(
  file: FileBytes,
  onClose: (close: () => Promise<void>) => void,
  pause: () => Promise<void>,
): Promise<{ inflated: FileBytes; isWhole: boolean }> {
  const scratch = await ScratchFile.create();
  onClose(() => scratch.handle.close());
  const parts: Uint8Array[] = [];
  let bytes = 0;
  const stream = new Decompress((part) => {
    parts.push(part);
    bytes += part.length;
  });
  let isWhole = true;
  for (let offset = 0; offset < file.size && isWhole; offset += SLICE_BYTES) {
    const isLast = offset + SLICE_BYTES >= file.size;
    try {
      stream.push(file.read(offset, SLICE_BYTES), isLast);
    } catch {
      isWhole = false;
    }
    if (bytes < CHUNK_BYTES && isWhole && !isLast) continue;
    await scratch.append(Buffer.concat(parts.splice(0)));
    bytes = 0;
    await pause();
  }
  return { inflated: new FileBytes(file.path, scratch.handle.fd), isWhole };
}
