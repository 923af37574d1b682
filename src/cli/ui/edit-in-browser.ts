import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isatty } from "node:tty";
import { MistakeError } from "../../core/errors.ts";
import { DraftStore } from "../../editor/edit/draft-store.ts";
import { EditorSession } from "../../editor/editor-session.ts";
import { MeshWatch } from "../../editor/mesh/mesh-watch.ts";
import { type Vitals, vitalsOf, withTroubles } from "../../editor/metrics.ts";
import { Rehearsals } from "../../editor/rehearsals.ts";
import type { Launch } from "../../editor/runner.ts";
import { serveEditor } from "../../editor/serve-editor.ts";
import { loadWorkflow } from "../../platform/load-workflow.ts";
import type { Connection } from "../../platform/mesh/connect.ts";
import { Grants } from "../../platform/mesh/grants.ts";
import { visitOptionsOf, wantsMesh } from "../mesh/options.ts";
import { blame, say } from "../output.ts";
import { runInTerminal } from "../run/run-in-terminal.ts";
import { STOP_SIGNALS } from "../run/signals.ts";
import type { Venue } from "../run/venue.ts";
import { ALONE, inVenue, loadToRun } from "../run/venue.ts";
import { askTerminal } from "./ask-terminal.ts";
import { offerMetrics, peerVitalsOf } from "./metrics.ts";
import type { EditorFlags } from "./options.ts";

async function openSession(file: string, flags: EditorFlags, launch: Launch): Promise<EditorSession> {
  const { set = [], allow = [], pace, watch, key, state } = flags;
  const secretPaths = [key ?? [], state ?? []].flat();
  const grants = new Grants(allow, { secret: secretPaths, readOnly: [file, flags.settings ?? []].flat() });
  const isGranted = (grant: string): boolean => grants.refusalOf(grant) === undefined;
  const session = new EditorSession({
    file,
    set,
    pace,
    watch,
    launch,
    isGranted,
    secretPaths,
    drafts: new DraftStore(file),
    askTerminal: isatty(0) && isatty(2) && !flags.json ? askTerminal : undefined,
  });
  await session.open();
  return session;
}

/** Gives the function that closes it. */
async function serve(
  session: EditorSession,
  { port = 0, json }: EditorFlags,
  vitals: () => Vitals,
  mesh: MeshWatch | undefined,
  rehearsals: Rehearsals,
): Promise<() => Promise<void>> {
  const { url, close } = await serveEditor({
    session,
    mesh,
    rehearsals,
    port,
    vitals: withTroubles(vitals),
  }).catch(blame("--port"));
  // It is the only way in, so it is printed even under --quiet.
  say(json ? JSON.stringify({ type: "editor", url }) : `The editor is at ${url} (this machine only).`);
  return async () => {
    mesh?.close();
    await close();
    await session.close();
    if (session.file.draft && !json) say("The unsaved edits are kept, and the editor will open with them.");
  };
}

async function editUntilInterrupted(
  file: string,
  flags: EditorFlags,
  venue: Venue,
  visited?: Connection,
): Promise<void> {
  const { member } = venue;
  const connection = visited ?? member?.connection;
  const launch: Launch = (workflow, pace, hooks) =>
    runInTerminal(workflow, { ...flags, pace }, { ...hooks, venue });
  const session = await openSession(file, flags, launch);
  const { runner } = session;
  const vitals = (): Vitals => (member ? peerVitalsOf(member) : vitalsOf(runner.run));
  const interrupted = new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) process.on(signal, resolve);
  });
  await offerMetrics(flags, vitals);
  const mesh = connection && new MeshWatch(connection, session);
  const rehearsals = new Rehearsals(session, file, (workflow, pace, hooks) =>
    runInTerminal(workflow, { ...flags, pace, state: undefined }, { ...hooks, venue: ALONE }),
  );
  const close = await serve(session, flags, vitals, mesh, rehearsals);
  try {
    // A peer must not stay in its mesh for the sake of an idle page.
    const isOver = member ? Promise.race([interrupted, runner.whenInputEnds()]) : interrupted;
    if (flags.ui) {
      // In a mesh, some nodes may read variables that only other peers have.
      await (member ? runner.start(await loadToRun(file, flags), flags.pace) : session.start(flags.pace));
      if (runner.failure) throw runner.failure;
    }
    await isOver;
    mesh?.close();
    // A run of this process has heard the signal too, and drains.
    await runner.whenEnded();
    if (flags.ui && runner.failure) throw runner.failure;
  } finally {
    await close();
  }
}

/** `tutti ui`, or with `flags.ui`, a `tutti run`. The editor outlasts each run. */
export async function editInBrowser(file: string, flags: EditorFlags): Promise<void> {
  // A missing file is a new workflow to `ui`, but a mistake to `run`, which this reports.
  if (flags.ui && !existsSync(file)) await loadWorkflow(file);
  if (!existsSync(dirname(file))) {
    const message = `There is no folder ${dirname(file)} to save it in.`;
    throw new MistakeError({ message, hint: "Check the path, or make the folder.", location: { file } });
  }
  // Beside --ui, --allow is for the editor, and is no reason to join a mesh.
  if (!wantsMesh({ ...flags, allow: undefined })) return editUntilInterrupted(file, flags, ALONE);
  if (flags.ui) return inVenue(flags, (venue) => editUntilInterrupted(file, flags, venue));
  const { visitMesh } = await import("../../platform/mesh/connect.ts");
  await visitMesh(visitOptionsOf(flags), (connection) =>
    editUntilInterrupted(file, flags, ALONE, connection),
  );
}
