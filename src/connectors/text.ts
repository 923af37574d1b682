import detector from "encoding-japanese";

/** A name from the WHATWG Encoding Standard, such as `utf-8`, `utf-16le`, `windows-1250` or `shift_jis`. */
export type Encoding = string;

/** What `TextDecoder` calls each of the detector's answers. */
const LABELS = { UTF16LE: "utf-16le", UTF16BE: "utf-16be", UTF8: "utf-8", false: "windows-1252" };

/** This library goes by what is valid. Those that weigh the text, as `chardet` does, misread tables of numbers. */
export function detectEncoding(bytes: Uint8Array): Encoding {
  return LABELS[String(detector.detect(bytes, ["UTF16LE", "UTF16BE", "UTF8"])) as keyof typeof LABELS];
}

/** Line ends are left as they are. */
export function decodeText(bytes: Uint8Array, encoding: Encoding = detectEncoding(bytes)): string {
  const decoder = new TextDecoder(encoding);
  // Without `stream`, some versions of Node read Windows-1252 as Latin-1, and lose the euro sign.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

export function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}
