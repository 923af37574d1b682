import type { Command } from "commander";
import type { DetectorName, PoseModelName, PublishedFile } from "../../connectors/models/catalog.ts";
import { setOption } from "../options.ts";
import { sayNote, wantsJson } from "../output.ts";

const BAR_WIDTH = 24;

interface Needs {
  readonly runtime: boolean;
  readonly poses: boolean;
  readonly detectors: readonly DetectorName[];
}

async function needsOf(file: string | undefined, set: string[] | undefined): Promise<Needs> {
  if (file === undefined) return { runtime: true, poses: true, detectors: ["fastestdet"] };
  const [{ loadWorkflow }, { BUILT_INS }] = await Promise.all([
    import("../../platform/load-workflow.ts"),
    import("../../connectors/built-ins.ts"),
  ]);
  const { nodes } = await loadWorkflow(file, { set });
  const using = (name: string): typeof nodes =>
    nodes.filter(({ operator }) => operator === BUILT_INS.get(name));
  const detectors = using("people")
    .flatMap(({ behaviors }) => behaviors)
    .flatMap(({ params }) => (params.model === undefined ? (params.detector as DetectorName) : []));
  return {
    runtime: ["people", "pose", "onnx"].some((name) => using(name).length > 0),
    poses: using("pose").length > 0,
    detectors: [...new Set(detectors)],
  };
}

/** Redraws one line on a terminal. A log gets a line for each quarter. */
function progressBar({ file, bytes }: PublishedFile): (held: number) => void {
  const isTTY = process.stderr.isTTY && !wantsJson();
  let shown = -1;
  return (held) => {
    const step = Math.floor((held / bytes) * (isTTY ? 100 : 4));
    if (step === shown) return;
    shown = step;
    const bar = "#".repeat(Math.floor((BAR_WIDTH * held) / bytes)).padEnd(BAR_WIDTH, ".");
    const line = `[${bar}] ${(held / 1e6).toFixed(1)} of ${(bytes / 1e6).toFixed(1)} MB`;
    if (isTTY) process.stderr.write(`${line}\x1b[K\r`);
    else sayNote(`${line} ${file}`);
  };
}

async function setup(file: string | undefined, { set }: { set?: string[] }): Promise<void> {
  const needs = await needsOf(file, set);
  if (!needs.runtime) return sayNote(`${file} uses no neural model, so there is nothing to set up.`);
  const [
    { locatePackage, modelsFolder, ONNX_RUNTIME, POSE_MODELS },
    catalog,
    { download },
    { installPackages },
    { loadRuntime },
  ] = await Promise.all([
    import("../../connectors/models/packages.ts"),
    import("../../connectors/models/catalog.ts"),
    import("../../connectors/models/download.ts"),
    import("../../connectors/models/install.ts"),
    import("../../connectors/models/runtime.ts"),
  ]);
  const folder = modelsFolder();
  const missing = [ONNX_RUNTIME, ...(needs.poses ? [POSE_MODELS] : [])].filter((one) => !locatePackage(one));
  if (missing.length > 0) {
    sayNote(`Installing ${missing.map(({ name }) => name).join(" and ")} in ${folder}.`);
    await installPackages(missing, folder, sayNote);
  }
  await loadRuntime();
  sayNote(`${ONNX_RUNTIME.name} (MIT) is ready.`);
  if (needs.poses) {
    for (const name of Object.keys(catalog.POSE_HASHES)) await catalog.poseModelPath(name as PoseModelName);
    sayNote("BlazePose (Apache-2.0) is ready.");
  }
  for (const name of needs.detectors) {
    const published = catalog.publishedDetector(name);
    await download(published, folder, progressBar(published));
    sayNote(`${published.file} (${published.licence}) is ready, in ${folder}.`);
  }
}

export function addSetupCommand(program: Command): void {
  program
    .command("setup")
    .description("fetch the neural models and their runtime, so that a run needs no network")
    .argument("[flow]", "fetch only what this workflow uses")
    .addOption(setOption())
    .option("--json", "print messages as JSON lines")
    .action(setup);
}
