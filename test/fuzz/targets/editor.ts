import assert from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { ZodError } from "zod";
import { MistakeError } from "../../../src/core/errors.ts";
import { VirtualClock } from "../../../src/core/virtual-clock.ts";
import { Secrets } from "../../../src/editor/edit/secrets.ts";
import { EditorSession } from "../../../src/editor/editor-session.ts";
import { Viewer } from "../../../src/editor/viewer.ts";
import { startRun } from "../../../src/platform/run.ts";
import { byteMutator, mutateJson, pick } from "../mutate.ts";

const FLOW = `nodes:
  a: { use: signal, x-url: "a://u:word@h" }
  b: { from: { p: a, q: a }, window: 9ms }
`;
const MESSAGES = [
  { type: "watch", output: "b.unmatched", peeks: ["a", "b"], plan: false },
  { type: "watch", output: "a", peeks: [], plan: false },
  { type: "start", id: 1, paced: true },
  { type: "save", id: 2, text: "", base: "" },
  { type: "stop", id: 3 },
  { type: "seen" },
];
const WORDS = "a b b.out a. watch edit serial output peeks plan id text".split(" ");
const mutateText = byteMutator(MESSAGES.map((message) => JSON.stringify(message)));
const mutateDraft = byteMutator([FLOW.replace("word", "•••1•••")], ["•••1•••", "•••2•••", "password: "]);
/** A draft takes as long as fifty other messages, and its parsers have targets of their own. */
const DRAFT_SHARE = 0.01;

/** A page with no socket, on a workflow that runs. Only drafts reach the session, so nothing is saved or started. */
async function openPage() {
  const file = join(workerData.folder, "flow.yaml");
  writeFileSync(file, FLOW);
  const clock = new VirtualClock();
  const launch = async (workflow, _, { onStart, onEvent }) => {
    const run = await startRun(workflow, { clock, onEvent });
    onStart(run);
    await run.finished;
  };
  const session = new EditorSession({ file, set: [], launch, isGranted: () => false });
  await session.start();
  const page = { clock, listeners: {} };
  const obey = session.obey.bind(session);
  session.obey = (command) => {
    if (command.type === "edit")
      page.review = obey({ ...command, file: undefined, serial: session.file.serial });
    return page.review;
  };
  const socket = { on: (type, listener) => Object.assign(page.listeners, { [type]: listener }), send() {} };
  page.viewer = new Viewer(socket, session, undefined, { state: {}, obey() {} });
  // It would turn any throw into a warning.
  page.viewer.guarded = (work) => work();
  return page;
}

const mutateSecrets = byteMutator(
  ['url: "mqtt://u:word@h/?token=t"\n', "password: 'a b'\nurl: a://u:p@h\n", "a: &a word\npassword: *a\n"],
  ["password: ", "://", "@", "&a ", "*a", "|\n "],
);

/** The page is sent a file with stand-ins for its secrets, and what it sends back unchanged must be that file. */
export const editorSecrets = {
  make: (random) => mutateSecrets.text(random),
  feed(text) {
    const secrets = new Secrets();
    secrets.learnOperator({ params: { password: { secret: true } } });
    assert.equal(secrets.reveal(secrets.hide(text)), text);
  },
  refuses: () => false,
};

let page = null;

export const editorMessages = {
  make(random) {
    if (random() < DRAFT_SHARE) {
      const base = { text: "", version: "" };
      return JSON.stringify({
        type: "edit",
        id: 1,
        serial: 0,
        base,
        text: mutateDraft.text(random),
        live: false,
      });
    }
    return random() < 0.5 ? mutateText.text(random) : mutateJson(pick(random, MESSAGES), random, WORDS);
  },
  async feed(text) {
    page ??= await openPage();
    page.review = undefined;
    page.listeners.message(text);
    if (page.review) assert(Array.isArray((await page.review).review.mistakes));
    if (!text.includes("watch")) return;
    page.clock.advanceTo(page.clock.now() + 10_000);
    page.viewer.awaitsSeen = false;
    page.viewer.lastUpdate.atMs = -Infinity;
    page.viewer.update();
  },
  refuses: (error) =>
    error instanceof ZodError || error instanceof SyntaxError || error instanceof MistakeError,
};
