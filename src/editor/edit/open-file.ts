import { present } from "../../workflow/read.ts";
import type { Draft, FileState } from "../protocol.ts";
import type { Secrets } from "./secrets.ts";
import { type Contents, readContents } from "./workflow-file.ts";

/** A workflow file and its one draft, which all pages share. */
export class OpenFile {
  readonly path: string;
  /** What pages are told. */
  state: FileState;
  /** The file's text, secrets and all. */
  saved = "";
  exists = false;
  private readonly secrets: Secrets;
  private readonly onChange: () => void;

  constructor(path: string, name: string, secrets: Secrets, onChange: () => void) {
    this.path = path;
    this.state = { name, text: "", version: "", serial: 0 };
    this.secrets = secrets;
    this.onChange = onChange;
  }

  /** With secrets hidden. */
  get text(): string {
    return this.state.draft?.text ?? this.state.text;
  }

  /** Throws a `MistakeError` where a secret's stand-in has been moved. */
  reveal(hidden: string): string {
    return hidden === this.state.text ? this.saved : this.secrets.reveal(hidden);
  }

  /** Gives the file's contents if they are new. A file that has gone keeps its last text, to be saved again. */
  async look(): Promise<Contents | undefined> {
    const contents = await readContents(this.path);
    const missing = (!contents.exists && (this.exists || this.state.missing)) || undefined;
    this.exists = contents.exists;
    if (missing !== this.state.missing) this.update({ missing });
    return missing || contents.version === this.state.version ? undefined : contents;
  }

  /** A draft stays as it is, until a page has merged it with the new text. */
  adopt({ text, version, exists }: Contents): void {
    this.saved = text;
    this.exists = exists;
    this.update({ text: this.secrets.hide(text), version, missing: undefined });
  }

  setDraft(draft: Draft | undefined): void {
    const { text, version, draft: old } = this.state;
    // Merging a restored draft with a newer file is not yet an edit of the user's.
    const isMerge = old?.restored && draft?.base.version !== old.base.version;
    const isSaved = !draft || (draft.text === text && draft.base.version === version);
    if (isSaved ? old : draft.text !== old?.text || draft.base.version !== old.base.version)
      this.update({ draft: isSaved ? undefined : present({ restored: isMerge || undefined, ...draft }) });
  }

  private update(changes: Partial<FileState>): void {
    this.state = present({ ...this.state, ...changes, serial: this.state.serial + 1 });
    this.onChange();
  }
}
