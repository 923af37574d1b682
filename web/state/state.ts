import type {
  DelayPoint,
  Figures,
  FileState,
  LogEntry,
  MeshPicture,
  OperatorCard,
  Reading,
  Review,
  RunState,
} from "../../src/editor/protocol.ts";
import type { Workflow } from "../../src/workflow/graph.ts";
import type { Outline } from "../document/outline.ts";
import { Store } from "./store.ts";

export const VIEWS = ["Edit", "Watch", "Plan", "Mesh"] as const;

export interface EditorState {
  readonly link: "connecting" | "open" | "lost" | "refused";
  readonly view: (typeof VIEWS)[number];
  readonly showsSource: boolean;
  readonly operators: readonly OperatorCard[];
  /** The file that the draft was made from. */
  readonly base?: FileState;
  /** The file as it now is, if it has changed under unsaved edits. */
  readonly conflict?: FileState;
  readonly text: string;
  /** Of the last text whose syntax was sound. */
  readonly outline: Outline;
  readonly past: readonly string[];
  readonly future: readonly string[];
  readonly review?: Review;
  readonly run: RunState;
  readonly paced: boolean;
  readonly selected?: { readonly node: string; readonly port: string };
  readonly selectedBy?: "node" | "wire";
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
  /** The recent readings of the watched output, oldest first. */
  readonly readings: readonly Reading[];
  readonly mesh?: MeshPicture;
}

export const editor = new Store<EditorState>({
  link: "connecting",
  view: "Edit",
  showsSource: false,
  operators: [],
  text: "",
  outline: { definition: null, nodes: [] },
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
  readings: [],
});

export function isUnsaved({ base, text }: EditorState): boolean {
  return base !== undefined && text !== base.text;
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
