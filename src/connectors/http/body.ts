import type { IncomingMessage } from "node:http";
import { setMember } from "../../core/value-path.ts";
import { decodePayload } from "../payload.ts";
import { decodeText, isEncoding } from "../text.ts";

const MOST_FORM_FIELDS = 1_000;

/** What a sender did wrong, with the status that says so. */
export class Refusal extends Error {
  readonly status: number;
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** Refuses as soon as the size is known to be too large. */
export function collectBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (): void => {
      message.off("data", take);
      reject(new Refusal(413, "too-large", `the body is over maxBytes, ${maxBytes}`));
    };
    const take = (chunk: Buffer): void => {
      size += chunk.length;
      if (size > maxBytes) refuse();
      else chunks.push(chunk);
    };
    message
      .on("data", take)
      .on("error", (cause) => reject(new Error("the body stopped before its end", { cause })))
      .on("end", () => resolve(Buffer.concat(chunks)));
    if (!message.complete && Number(message.headers["content-length"]) > maxBytes) refuse();
  });
}

/** Each field is text, or a list of texts where its name is repeated. */
export function parseForm(text: string): Record<string, string | string[]> {
  if (text.split("&", MOST_FORM_FIELDS + 1).length > MOST_FORM_FIELDS)
    throw new Refusal(413, "too-large", `it has more than ${MOST_FORM_FIELDS} fields`);
  const record = {};
  const fields = new URLSearchParams(text);
  for (const name of new Set(fields.keys())) {
    const values = fields.getAll(name);
    setMember(record, name, values.length > 1 ? values : values[0]);
  }
  return record;
}

/** Small devices and `curl -d` seldom name the right type, so JSON is taken for JSON under any name. */
export function parseBody(bytes: Buffer, contentType = ""): unknown {
  if (bytes.length === 0) return null;
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  if (/^(?:image|audio|video|multipart)\//.test(type)) return new Uint8Array(bytes);
  const charset = /;\s*charset="?([\w-]+)/i.exec(contentType)?.[1];
  const isJson = /[/+]json$/.test(type);
  const named = charset && isEncoding(charset) ? charset : undefined;
  const utf8 = named || isJson ? Buffer.from(decodeText(bytes, named)) : bytes;
  const value = decodePayload(utf8, isJson ? "json" : "auto");
  const isForm =
    type === "application/x-www-form-urlencoded" && typeof value === "string" && value.includes("=");
  return isForm ? parseForm(value) : value;
}
