import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { MistakeError } from "../../core/errors.ts";
import { realPathOf, stepsWithin } from "../../platform/paths.ts";
import type { FileState } from "../protocol.ts";
import type { DraftStore, StoredDrafts } from "./draft-store.ts";
import { OpenFile } from "./open-file.ts";
import type { Secrets } from "./secrets.ts";
import { prepareWrite } from "./workflow-file.ts";

const NEW_NAME = /^\p{L}[\p{L}\p{N} _-]{0,99}\.yaml$/u;
const MOST_OPEN = 200;

/** The workflow's file and those of its sub-workflows that have been opened, with their drafts. */
export class OpenFiles {
  readonly main: OpenFile;
  /** The sub-workflows as pages are told of them, by their way from the main file's folder. */
  states: Readonly<Record<string, FileState>> = {};
  private readonly parts = new Map<string, OpenFile>();
  private readonly folder: string;
  private readonly secrets: Secrets;
  private readonly store: DraftStore | undefined;
  private readonly warn: (message: string) => void;
  private isRestored = false;

  constructor(
    file: string,
    secrets: Secrets,
    store: DraftStore | undefined,
    warn: (message: string) => void,
  ) {
    this.folder = dirname(resolve(file));
    this.secrets = secrets;
    this.store = store;
    this.warn = warn;
    this.main = new OpenFile(file, basename(file), secrets, () => this.noteChange());
  }

  get all(): OpenFile[] {
    return [...this.parts.values(), this.main];
  }

  /** With no name, the main file. */
  get(name: string | undefined): OpenFile {
    const file = name === undefined ? this.main : this.parts.get(name);
    if (!file)
      throw new MistakeError({ message: `${name} is not open. Go back to ${this.main.state.name}.` });
    return file;
  }

  async open(path: string): Promise<OpenFile> {
    const name = stepsWithin(this.folder, path)?.join("/");
    const steps = stepsWithin(realPathOf(this.folder), realPathOf(path));
    if (!name || !steps || steps.includes("node_modules")) {
      const message = `${path} is not in this workflow's folder, and other workflows may use it.`;
      throw new MistakeError({ message, hint: `Edit it with: tutti ui ${path}` });
    }
    if (!this.parts.has(name) && this.parts.size === MOST_OPEN)
      throw new MistakeError({ message: `${MOST_OPEN} sub-workflows are open already.` });
    const file = this.parts.get(name) ?? new OpenFile(path, name, this.secrets, () => this.noteChange());
    const contents = await file.look();
    this.parts.set(name, file);
    if (contents) file.adopt(contents);
    return file;
  }

  /** A new sub-workflow is only a draft until a workflow that uses it is saved. */
  async create(beside: OpenFile, name: string, text: string): Promise<OpenFile> {
    const path = resolve(dirname(beside.path), name);
    if (!NEW_NAME.test(name)) {
      const hint = "Start with a letter, and use letters, digits, spaces, - and _.";
      throw new MistakeError({ message: `"${name}" cannot be a sub-workflow's file.`, hint });
    }
    if (existsSync(path) || path === resolve(this.main.path))
      throw new MistakeError({ message: `There is a file ${name} already.`, hint: "Choose another name." });
    const file = await this.open(path);
    file.setDraft({ text, base: { text: file.state.text, version: file.state.version } });
    return file;
  }

  /** Takes up the drafts that an earlier command left. */
  async restore(): Promise<void> {
    try {
      for (const [name, { text, base }] of Object.entries((await this.store?.read()) ?? {})) {
        const file = name === "" ? this.main : await this.open(resolve(this.folder, name));
        const { hide } = this.secrets;
        if (text !== file.saved)
          file.setDraft({ text: hide(text), base: { ...base, text: hide(base.text) }, restored: true });
      }
    } finally {
      this.isRestored = true;
    }
  }

  /** Writes none of the files unless all can be written. */
  async write(edits: readonly { file: OpenFile; hidden: string; base: string }[]): Promise<void> {
    const writes = await Promise.all(
      edits.map(async ({ file, hidden, base }) => {
        const write = await prepareWrite(file.path, file.reveal(hidden), base);
        return { file, hidden, write };
      }),
    );
    for (const { file, hidden, write } of writes) {
      file.adopt(await write());
      const { draft, text, version } = file.state;
      // Another page may have gone on from the text that was saved.
      file.setDraft(
        draft && draft.text !== hidden ? { text: draft.text, base: { text, version } } : undefined,
      );
    }
  }

  private noteChange(): void {
    this.states = Object.fromEntries([...this.parts].map(([name, { state }]) => [name, state]));
    if (!this.isRestored) return;
    const drafts: StoredDrafts = {};
    const { revealIfSafe } = this.secrets;
    for (const [name, { state }] of [["", this.main] as const, ...this.parts]) {
      const { draft } = state;
      if (draft)
        drafts[name] = {
          text: revealIfSafe(draft.text),
          base: { ...draft.base, text: revealIfSafe(draft.base.text) },
        };
    }
    this.store?.keep(drafts, this.warn);
  }
}
