import { BACKDROP_PICTURE, type Interest, PROBE_PICTURE, type Update } from "../../src/editor/protocol.ts";
import { withReading } from "../watch/probed.ts";
import { goBack, noteFiles } from "./files.ts";
import { keepConnected, tell } from "./link.ts";
import { editor, live, runNameOf } from "./state.ts";
import { isInStep, reconnect } from "./sync.ts";

const KEPT_ENTRIES = 300;

let interest: Interest = { peeks: [], plan: false };
let nodesInView: readonly string[] = [];
let drawing: Pick<Interest, "backdrop" | "peeks"> | undefined;

function dropPicture(name: string): void {
  live.set({ pictures: new Map([...live.state.pictures].filter(([of]) => of !== name)) });
}

function declareInterest(): void {
  const { view, selected, showsSource } = editor.state;
  const output = view === "Watch" && selected ? `${selected.node}.${selected.port}` : undefined;
  const showsGraph = view === "Watch" || (view === "Edit" && !showsSource);
  const next = { output, peeks: showsGraph ? nodesInView : [], plan: view === "Plan", ...drawing };
  if (JSON.stringify(next) === JSON.stringify(interest)) return;
  if (output !== interest.output) {
    live.set({ reading: undefined });
    dropPicture(PROBE_PICTURE);
  }
  if (next.backdrop !== interest.backdrop) dropPicture(BACKDROP_PICTURE);
  interest = next;
  tell({ type: "watch", ...interest });
}

export function peekAt(nodes: readonly string[]): void {
  nodesInView = nodes.map((node) => runNameOf(editor.state, node));
  declareInterest();
}

/** While a picture is drawn on, it alone is of interest. */
export function drawOver(wanted: typeof drawing): void {
  drawing = wanted;
  declareInterest();
}

function extended<Entry>(
  list: readonly Entry[],
  added: readonly Entry[] | undefined,
  most: number,
): readonly Entry[] {
  return added ? [...list, ...added].slice(-most) : list;
}

function onUpdate(update: Update, pictures: [string, ImageData][]): void {
  const { operators, run, reading } = update;
  if (run && run.serial !== editor.state.run.serial) {
    live.set({
      figures: undefined,
      model: undefined,
      reading: undefined,
      peeks: new Map(),
      pictures: new Map(),
    });
  }
  if (operators) editor.set({ operators });
  if (!editor.state.base)
    editor.set({ view: update.mesh ? "Mesh" : run?.phase === "stopped" ? "Edit" : "Watch" });
  if (run) editor.set({ run });
  noteFiles(update);
  const { state } = live;
  const isWatched = reading !== undefined && reading.output === interest.output;
  const shown = pictures.filter(([of]) => of !== PROBE_PICTURE || isWatched);
  live.set({
    figures: update.figures ?? state.figures,
    model: update.model ?? state.model,
    mesh: update.mesh ?? state.mesh,
    log: extended(state.log, update.log, KEPT_ENTRIES),
    delays: extended(state.delays, update.delays, KEPT_ENTRIES),
    reading: isWatched ? withReading(state.reading, reading) : state.reading,
    rehearsal: update.rehearsal ?? state.rehearsal,
    peeks: update.peeks ? new Map([...state.peeks, ...Object.entries(update.peeks)]) : state.peeks,
    pictures: shown.length > 0 ? new Map([...state.pictures, ...shown]) : state.pictures,
  });
}

export function startSession(): void {
  editor.subscribe(declareInterest);
  let { view } = editor.state;
  editor.subscribe(() => {
    // The other views are of the whole workflow.
    const hasLeftEdit = view === "Edit" && editor.state.view !== "Edit";
    ({ view } = editor.state);
    if (hasLeftEdit) void goBack(0);
  });
  // The command keeps the draft, so only what it has not got yet could be lost.
  addEventListener(
    "beforeunload",
    (event) => (editor.state.isTyping || !isInStep()) && event.preventDefault(),
  );
  keepConnected({
    onUpdate,
    onOpen() {
      editor.set({ link: "open" });
      // The command sends these afresh. One that was started again may have joined no mesh.
      live.set({ log: [], delays: [], mesh: undefined });
      tell({ type: "watch", ...interest });
      reconnect();
    },
  });
}
