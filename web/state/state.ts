import type {
  DelayPoint,
  Figures,
  FileState,
  FileVersion,
  LogEntry,
  MeshPicture,
  Notices,
  OperatorCard,
  Reading,
  RehearsalState,
  Review,
  RunState,
} from "../../src/editor/protocol.ts";
import type { Workflow } from "../../src/workflow/graph.ts";
import type { History } from "../document/history.ts";
import type { Choice, Clash } from "../document/merge.ts";
import type { Outline } from "../document/outline.ts";
import { Store } from "./store.ts";

export const VIEWS = ["Edit", "Watch", "Plan", "Mesh"] as const;

/** A sub-workflow's file, and the full name of the node by which it was opened. */
export interface Part {
  readonly file: string;
  readonly node: string;
}

export interface Conflict {
  readonly clashes: readonly Clash[];
  /** Who made the other edits. */
  readonly other: string;
  resolve(choices: readonly Choice[]): void;
}

export interface EditorState extends History {
  readonly link: "connecting" | "open" | "lost" | "refused";
  readonly view: (typeof VIEWS)[number];
  readonly showsSource: boolean;
  readonly operators: readonly OperatorCard[];
  readonly workflowName?: string;
  /** The sub-workflows that lead to the shown file. Empty while that is the workflow's own. */
  readonly trail: readonly Part[];
  /** The shown file and its draft, as the command last told of them. */
  readonly file?: FileState;
  /** What `text` was made from. */
  readonly base?: FileVersion;
  /** Edits made elsewhere that cannot be merged without the user. */
  readonly conflict?: Conflict;
  /** Of the last text whose syntax was sound. */
  readonly outline: Outline;
  /** A field holds text that is not in the draft yet. */
  readonly isTyping?: boolean;
  readonly notices: Notices;
  readonly review?: Review;
  readonly run: RunState;
  readonly paced: boolean;
  readonly selected?: { readonly node: string; readonly port: string };
  readonly selectedBy?: "node" | "wire";
  /** All the nodes that are marked on the graph. */
  readonly selection: readonly string[];
  /** Why the user's last act failed. */
  readonly complaint?: string;
}

export interface LiveState {
  readonly figures?: Figures;
  readonly model?: Workflow;
  readonly log: readonly LogEntry[];
  readonly delays: readonly DelayPoint[];
  readonly peeks: ReadonlyMap<string, unknown>;
  readonly pictures: ReadonlyMap<string, ImageData>;
  /** What has been seen of the watched output. */
  readonly reading?: Reading;
  readonly rehearsal?: RehearsalState;
  readonly mesh?: MeshPicture;
}

export const editor = new Store<EditorState>({
  link: "connecting",
  view: "Edit",
  showsSource: false,
  operators: [],
  text: "",
  outline: { definition: null, nodes: [] },
  trail: [],
  selection: [],
  notices: { hasTerminal: false },
  past: [],
  future: [],
  run: { phase: "stopped", serial: 0 },
  paced: true,
});

export const live = new Store<LiveState>({
  log: [],
  delays: [],
  peeks: new Map(),
  pictures: new Map(),
});

export function isUnsaved({ base, text, file, review, isTyping, conflict }: EditorState): boolean {
  return (
    base !== undefined &&
    !!(text !== base.text || file?.missing || review?.othersEdited || isTyping || conflict)
  );
}

/** Why the saved workflow is not the one that runs, for as long as that is so. */
export function unappliedEdit({ notices: { unapplied }, run }: EditorState): Notices["unapplied"] {
  const stands = unapplied?.run === run.serial && run.phase === "running" && run.digest !== unapplied.digest;
  return stands ? unapplied : undefined;
}

export function shownPart({ trail }: EditorState): Part | undefined {
  return trail.at(-1);
}

/** The name by which the run knows a node of the shown file. */
export function runNameOf(state: EditorState, node: string): string {
  const part = shownPart(state);
  return part ? `${part.node}/${node}` : node;
}

export function showsText({ view, showsSource }: EditorState): boolean {
  return view === "Edit" && showsSource;
}

export function cardFor(
  { operators, review }: EditorState,
  use: string | undefined,
): OperatorCard | undefined {
  return operators.find((card) => card.use === use) ?? review?.modules.find((card) => card.use === use);
}
