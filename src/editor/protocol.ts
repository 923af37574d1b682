import type { Kind } from "../core/kinds.ts";
import type { ParamSpecs, Params } from "../core/params.ts";
import type { Stamp } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { NodeStats } from "../engine/observe/stats.ts";
import type { Workflow } from "../workflow/graph.ts";
import type { Path } from "../workflow/place.ts";

/** What the editor's page and its server say to each other. They ship together, so it may change freely. */

export interface OperatorCard {
  readonly use: string;
  readonly group: string;
  readonly role: "sensor" | "filter" | "actuator";
  readonly summary: string;
  readonly params?: ParamSpecs;
  readonly example?: Params;
  readonly output: Kind | "input";
}

export interface FileVersion {
  /** With secrets hidden, and lines ended by line feeds. */
  readonly text: string;
  /** Changes whenever the file's bytes do. */
  readonly version: string;
}

export interface Draft {
  readonly text: string;
  /** What it was made from. If the file has changed since, a page merges the two. */
  readonly base: FileVersion;
  /** An earlier command left it, and it has not been edited since. */
  readonly restored?: boolean;
}

export interface FileState extends FileVersion {
  readonly name: string;
  /** Rises with each change to the file or its draft. */
  readonly serial: number;
  /** The file has been moved or deleted, and `text` is what it last held. */
  readonly missing?: boolean;
  readonly draft?: Draft;
}

/** Something outside the process that a draft would touch, and may not yet. */
export interface AccessRequest {
  readonly id: string;
  readonly node: string;
  readonly grant: string;
  /** In words, such as `read a.csv`. */
  readonly what: string;
  /** Who can grant it. */
  readonly by: "page" | "terminal" | "nobody";
}

export interface Notices {
  readonly hasTerminal: boolean;
  /** The terminal is waiting for an answer. */
  readonly isAsking?: boolean;
  /** Why the workflow with this digest could not be started or applied in this run, and the fields to blame. */
  readonly unapplied?: {
    readonly message: string;
    readonly paths: readonly Path[];
    readonly digest: string;
    readonly run: number;
  };
}

export interface Example {
  readonly name: string;
  readonly summary: string;
  readonly text: string;
  /** Its sub-workflows' texts, by file name. */
  readonly parts: Readonly<Record<string, string>>;
}

export interface Mistake {
  readonly message: string;
  readonly hint?: string;
  readonly line?: number;
  readonly path: Path;
}

/** What only a node's operator can tell. */
export interface NodeFacts {
  readonly ports: readonly string[];
  readonly behaviors: readonly string[];
}

export interface Review {
  readonly mistakes: readonly Mistake[];
  readonly requests: readonly AccessRequest[];
  /** Whether another of the workflow's files has unsaved edits. */
  readonly othersEdited?: boolean;
  readonly nodes: Readonly<Record<string, NodeFacts>>;
  /** The users' modules that may be used. */
  readonly modules: readonly OperatorCard[];
  /** Enough of the workflow to plan it. Absent while it has mistakes. */
  readonly model?: Workflow;
  /** Whether all its input is recorded, so that it can run flat out or by the clock. */
  readonly recorded: boolean;
  /** Equal for two workflows that differ at most in their layout. */
  readonly digest: string;
}

export interface RunState {
  readonly phase: "stopped" | "starting" | "running" | "stopping";
  /** Absent for the command's own way to run. */
  readonly staging?: "deployed" | "replay";
  /** Counts runs, so that a page can tell a new one. */
  readonly serial: number;
  /** Why the last run ended, if it failed. */
  readonly error?: string;
  readonly digest?: string;
}

export interface Trouble {
  /** The node's own, such as `offline`, or else `failing` or `matches nothing`. */
  readonly status: string;
  readonly reason?: string;
}

export interface NodeFigures extends NodeStats {
  /** What it has emitted or acted on, less a fusion's misses. */
  readonly results: number;
  readonly trouble?: Trouble;
  /** Objects a second by its main port, or while that is silent, of all its results. */
  readonly outRate: number;
  readonly portRates: Readonly<Record<string, number>>;
}

export interface Figures {
  readonly nodes: Readonly<Record<string, NodeFigures>>;
  readonly share?: number;
}

/** Each `at` is in milliseconds since 1970. */
export interface DelayPoint {
  readonly at: number;
  readonly measuredMs?: number;
  readonly plannedMs?: number;
  readonly limitMs?: number;
}

export interface LogEntry {
  readonly at: number;
  readonly kind: "note" | "warning" | "plan" | "mesh";
  readonly node?: string;
  readonly message: string;
}

export interface Sample {
  readonly time: Micros;
  /** When it was taken. */
  readonly at: number;
  readonly key?: string;
  readonly value: unknown;
  /** Objects came too fast to be followed, so newer ones may have passed. */
  readonly isLetGo?: boolean;
}

export interface Sound {
  /** Of each channel, from 0 to 1. */
  readonly levels: readonly { readonly rms: number; readonly peak: number }[];
  readonly wave: readonly number[];
}

export interface Timeline {
  readonly inputs: readonly string[];
  readonly lead: number;
  /** By input. */
  readonly arrivals: readonly (readonly Micros[])[];
  /** The time of each input's member, or null where it has none. */
  readonly matches: readonly (readonly (Micros | null)[])[];
  readonly misses: readonly Micros[];
  /** Whether objects came too fast for all to be here. */
  readonly partial: boolean;
}

export interface AddressRow {
  readonly address: string;
  /** Absent where only samples are seen. */
  readonly count?: number;
  readonly value: unknown;
}

/** What has passed the watched output since the last update. */
export interface Reading {
  readonly output: string;
  readonly samples: readonly Sample[];
  readonly sound?: Sound;
  readonly trace?: readonly Stamp[];
  readonly timeline?: Timeline;
  readonly addresses?: readonly AddressRow[];
  /** The node's latest notes and warnings. */
  readonly remarks?: readonly LogEntry[];
}

/** A binary message holds the length of this in four bytes, this as JSON, and then the pixels. */
export interface PictureHeading {
  /** A node's name, `PROBE_PICTURE` or `BACKDROP_PICTURE`. */
  readonly of: string;
  readonly width: number;
  readonly height: number;
  readonly channels: 1 | 3;
}

/** No node's name has a dot. */
export const PROBE_PICTURE = ".probe";
export const BACKDROP_PICTURE = ".backdrop";
/** How many nodes can show their last value on the graph at once. */
export const MOST_PEEKS = 60;

export interface MeshPeerCard {
  readonly id: string;
  readonly name: string;
  readonly address: string;
  readonly host: string;
  readonly tags: readonly string[];
  readonly load: number;
  /** Whether it is the process that serves the page. */
  readonly isSelf: boolean;
}

export interface MeshNodeCard {
  readonly name: string;
  readonly owner?: string;
  /** The other peers that could run it. */
  readonly others: readonly string[];
  readonly behavior?: string;
  readonly rate?: number;
  readonly dropped: number;
  readonly lost: number;
  readonly trouble?: Trouble;
  /** These are as in `tutti status --json`. */
  readonly problems: readonly string[];
  readonly risk?: string;
  readonly standbys: readonly string[];
  readonly gaps: readonly { readonly from: Micros | undefined; readonly to: Micros }[];
}

export interface MeshWorkflowCard {
  readonly name: string;
  readonly phase: "running" | "finished";
  /** Absent if it is deployed. */
  readonly origin?: string;
  /** Whether it is the run that the other views show. */
  readonly isShown: boolean;
  readonly nodes: readonly MeshNodeCard[];
}

export type MeshCommand =
  | { readonly type: "deploy"; readonly paced: boolean }
  /** `follow` makes a deployed workflow the editor's run, and `undeploy` stops one. */
  | { readonly type: "follow"; readonly name: string }
  | { readonly type: "undeploy"; readonly name: string }
  | { readonly type: "unfollow" };

export interface RecordingCard {
  /** From the workflow's folder. */
  readonly name: string;
  readonly bytes: number;
  readonly at: number;
}

export interface ReplaySettings {
  readonly name: string;
  /** Where it starts, and where a loop goes back to. */
  readonly startMs: number;
  readonly loops: boolean;
  /** Whether physical actuators act. */
  readonly isArmed: boolean;
}

export interface RehearsalState {
  readonly recording?: { readonly name: string; readonly lengthMs: number };
  /** The one that plays, or that played last. */
  readonly replay?: ReplaySettings & { readonly lengthMs: number; readonly positionMs: number };
}

export type RehearsalCommand =
  | { readonly type: "recordings" }
  | { readonly type: "endRecording" }
  | { readonly type: "record"; readonly lossy: boolean }
  | ({ readonly type: "replay" } & ReplaySettings);

export interface MeshPicture {
  readonly peers: readonly MeshPeerCard[];
  readonly workflows: readonly MeshWorkflowCard[];
  /** Those that have stopped answering. */
  readonly lost?: readonly MeshPeerCard[];
  readonly trouble?: string;
}

/** Holds only what has changed. The page acknowledges each, and gets no more until it has. */
export interface Update {
  readonly type: "update";
  readonly operators?: readonly OperatorCard[];
  readonly file?: FileState;
  /** The sub-workflows that have been opened, by name. */
  readonly parts?: Readonly<Record<string, FileState>>;
  readonly notices?: Notices;
  readonly run?: RunState;
  readonly figures?: Figures;
  /** The running workflow, with what has been measured. */
  readonly model?: Workflow;
  readonly log?: readonly LogEntry[];
  readonly delays?: readonly DelayPoint[];
  /** The newest value of each node in view. */
  readonly peeks?: Readonly<Record<string, unknown>>;
  readonly reading?: Reading;
  readonly mesh?: MeshPicture;
  readonly rehearsal?: RehearsalState;
}

export interface Interest {
  /** As `node.port`. */
  readonly output?: string;
  /** The node whose frames are drawn on. */
  readonly backdrop?: string;
  readonly peeks: readonly string[];
  readonly plan: boolean;
}

/** Replaces a file's draft, unless that has changed since `serial`. */
export interface EditCommand {
  readonly type: "edit";
  /** The name of a sub-workflow's file. Here and below, the main file if absent. */
  readonly file?: string;
  /** The full name of the node that uses the file. */
  readonly within?: string;
  readonly serial: number;
  readonly text: string;
  readonly base: FileVersion;
  /** Whether its changes to the goal, pins and adjustable parameters take effect at once. */
  readonly live: boolean;
}

export type Command =
  | EditCommand
  /** `base` is the version that was edited. The other files' drafts are saved too, and a run takes the edit in. */
  | { readonly type: "save"; readonly file?: string; readonly text: string; readonly base: string }
  /** Opens the sub-workflow that `use` names in a file. */
  | { readonly type: "open"; readonly file?: string; readonly use: string }
  /** Starts the draft of a new sub-workflow beside a file. */
  | { readonly type: "create"; readonly file?: string; readonly name: string; readonly text: string }
  | { readonly type: "grant"; readonly ids: readonly string[] }
  | { readonly type: "askTerminal"; readonly ids: readonly string[] }
  | { readonly type: "examples" }
  | { readonly type: "start"; readonly paced: boolean }
  | { readonly type: "stop" }
  | MeshCommand
  | RehearsalCommand;

export type SessionCommand = Exclude<Command, MeshCommand | RehearsalCommand>;

export interface Results {
  /** With no review, the edit was not taken. */
  edit: { readonly file: FileState; readonly review?: Review };
  save: FileState;
  open: FileState;
  create: FileState;
  grant: undefined;
  askTerminal: boolean;
  examples: readonly Example[];
  start: undefined;
  stop: undefined;
  deploy: undefined;
  follow: undefined;
  unfollow: undefined;
  undeploy: undefined;
  recordings: readonly RecordingCard[];
  record: undefined;
  endRecording: undefined;
  replay: undefined;
}

export type PageMessage =
  (Command & { readonly id: number }) | ({ readonly type: "watch" } & Interest) | { readonly type: "seen" };

export interface Reply {
  readonly type: "reply";
  readonly id: number;
  readonly result?: unknown;
  readonly error?: string;
}
