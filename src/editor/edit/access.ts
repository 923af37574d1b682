import { createHmac, randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import { isLoopback } from "../../connectors/hosts.ts";
import { modulesSought } from "../../platform/find-operator.ts";
import { realPathOf, stepsWithin } from "../../platform/paths.ts";
import type { AccessRequest } from "../protocol.ts";
import type { Need } from "./needs.ts";

export interface AccessOptions {
  readonly file: string;
  /** Whether `--allow` covers a grant. */
  isGranted(grant: string): boolean;
  /** The mesh's key and the like, which no edit may touch. */
  readonly secretPaths?: readonly string[];
}

/** Its `use` may hold a variable's value, so pages know it only by its `id`. */
export type Request = AccessRequest & Need;

/** No program takes a file with one of these endings for code or for its settings. */
const DATA =
  "csv tsv jsonl ndjson log mcap mp4 m4v mov mkv webm avi gif png jpg jpeg bmp tif tiff ppm wav flac mp3 ogg m4a";
const WRITABLE = new Set(DATA.split(" "));
const READABLE = new Set([...WRITABLE, "json", "txt", "gz", "bag", "db3", "msg", "onnx"]);
/** Serial ports, MIDI and cameras. Other paths may lead to a terminal, a disk or a program's pipe. */
const DEVICE_PATH =
  /^\/dev\/(?:(?:tty(?:USB|ACM|AMA|THS|S)|rfcomm|serial|d?midi|video)\d*|(?:cu\.|tty\.|snd\/midi|(?:serial|v4l)\/by-(?:id|path)\/)\w[\w.:+-]*)$/;
/** ALSA's `file` and `tee` devices can write a file or start a program. */
const DEVICE_NAME = /^(?!.*\b(?:file|tee)\b)[\p{L}\p{N} _.,:=()@#+®™-]+$/iu;

function partsOf(grant: string): [kind: string, target: string] {
  const colon = grant.indexOf(":");
  return [grant.slice(0, colon), grant.slice(colon + 1)];
}

/** What edits may touch: what the file touched when it came from outside, and what has been granted since. */
export class Access {
  private readonly options: AccessOptions;
  private readonly folder: string;
  private readonly trusted = new Set<string>();
  private readonly grantedInPage = new Set<string>();
  private readonly salt = randomBytes(16);
  private readonly workflowFiles = new Set<string>();

  constructor(options: AccessOptions) {
    this.options = options;
    this.folder = dirname(resolve(options.file));
    this.protect(options.file);
  }

  /** Whatever could write a workflow or a module could then do anything. */
  protect(workflowFile: string): void {
    this.workflowFiles.add(realPathOf(resolve(workflowFile)));
  }

  trust(use: string): void {
    this.trusted.add(use);
  }

  grantInPage(use: string): void {
    this.grantedInPage.add(use);
  }

  permits({ grant, use }: Need): boolean {
    if (this.trusted.has(use)) return true;
    // A link may have been made since the grant, so it is judged again each time.
    const grantor = this.grantorOf(grant);
    return (
      grantor !== "nobody" &&
      (this.options.isGranted(grant) || (grantor === "page" && this.grantedInPage.has(use)))
    );
  }

  requestFor(need: Need, node: string): Request {
    const { grant, use } = need;
    const id = createHmac("sha256", this.salt).update(use).digest("hex");
    return { id, node, grant, use, what: this.describe(need), by: this.grantorOf(grant) };
  }

  private grantorOf(grant: string): AccessRequest["by"] {
    const [kind, target] = partsOf(grant);
    if (kind === "net") return /:\d+$/.test(target) ? "page" : "terminal";
    if (kind === "device") return DEVICE_PATH.test(target) || DEVICE_NAME.test(target) ? "page" : "terminal";
    if (kind !== "read" && kind !== "write") return "terminal";
    const real = realPathOf(resolve(target));
    const secrets = (this.options.secretPaths ?? []).map((path) => realPathOf(resolve(path)));
    const isCode = this.workflowFiles.has(real) || modulesSought().some((path) => realPathOf(path) === real);
    if ((kind === "write" && isCode) || secrets.some((secret) => stepsWithin(secret, real))) return "nobody";
    const holdsSecret = secrets.some((secret) => stepsWithin(real, secret));
    return !isCode && !holdsSecret && this.isData(kind, real) ? "page" : "terminal";
  }

  /** Whether a path is a log or media file under the workflow's folder, or a folder there that is only read. */
  private isData(kind: "read" | "write", real: string): boolean {
    const steps = stepsWithin(realPathOf(this.folder), real) ?? [];
    if (steps.length === 0 || steps.some((step) => /^\.|^node_modules$|:/i.test(step))) return false;
    let facts: ReturnType<typeof statSync>;
    try {
      facts = statSync(real, { throwIfNoEntry: false });
    } catch {
      return false;
    }
    if (facts?.isDirectory()) return kind === "read";
    // A second name of the file may be a module's.
    if (facts && (!facts.isFile() || (kind === "write" && facts.nlink > 1))) return false;
    return (kind === "read" ? READABLE : WRITABLE).has(extname(real).slice(1).toLowerCase());
  }

  private describe({ grant, command }: Need): string {
    const [kind, target] = partsOf(grant);
    if (kind === "read" || kind === "write") {
      const real = realPathOf(resolve(target));
      const shown = stepsWithin(realPathOf(this.folder), real)?.join("/") || real;
      return kind === "read" ? `read ${shown}` : `write ${shown}, replacing what it holds`;
    }
    if (kind === "env") return `read the variable ${target}`;
    if (kind === "exec")
      return command ? `run the program ${target}, as ${command}` : `load and run ${target}`;
    if (grant === "device:stdout") return "print to the terminal";
    if (grant === "device:stdin") return "read from the terminal";
    if (kind === "device") return `use the device ${target}`;
    if (kind !== "net") return `use ${grant}`;
    const host = target.replace(/:[^:]*$/, "").replace(/^\[|\]$/g, "");
    if (host === "0.0.0.0" || host === "::") return `listen on ${target}, open to the network`;
    return `use the address ${target}, ${isLoopback(host) ? "on this machine" : "on the network"}`;
  }
}
