import { MistakeError } from "../../core/errors.ts";
import { Member } from "../../platform/mesh/member.ts";
import { loadForMesh } from "../../platform/mesh/publish.ts";
import { printEvent } from "../events.ts";
import { showPanel, wantsPanel } from "../run/panel.ts";
import { watchProcess } from "../run/signals.ts";
import { checkStatsFile, printSummary } from "../run/summary.ts";
import type { EditorFlags } from "../ui/options.ts";
import { meshOptionsOf } from "./options.ts";
import { sayReady } from "./serve.ts";

/** Runs a workflow as a peer, with the same messages, panel and summary as on one machine. */
export async function runInMesh(flow: string, flags: EditorFlags): Promise<void> {
  if (flags.watch) {
    const hint = 'Repeat "tutti deploy" to replace a workflow that runs in one.';
    throw new MistakeError({ message: "--watch does not work in a mesh.", hint });
  }
  const options = meshOptionsOf(flags);
  const workflow = await loadForMesh(flow, { set: flags.set, checkFiles: true }, false);
  checkStatsFile(flags, workflow, [options.key]);
  const member = await Member.join(options);
  try {
    if (flags.metrics) await (await import("../ui/metrics.ts")).offerPeerMetrics(flags, member);
    const showInEditor = flags.ui
      ? await (await import("../ui/edit-in-browser.ts")).showMeshRun(flow, flags, member)
      : undefined;
    const run = await member.run(workflow, {
      pace: flags.pace,
      adapt: flags.adapt,
      onEvent: (event) => {
        printEvent(event, flags);
        showInEditor?.(event);
      },
    });
    const unwatch = watchProcess(run);
    sayReady(member, flags);
    const hidePanel = wantsPanel(flags) ? showPanel(() => run.stats(), true) : undefined;
    try {
      await run.finished;
    } finally {
      hidePanel?.();
      unwatch();
      printSummary(workflow.name, run.stats(), flags);
    }
  } finally {
    await member.leave();
  }
}
