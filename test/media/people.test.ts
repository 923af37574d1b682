import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { ONNX_RUNTIME, POSE_MODELS } from "../../src/connectors/models/packages.ts";
import { Poser } from "../../src/connectors/people/poser.ts";
import { overlap } from "../../src/operators/media/positions/boxes.ts";
import { folderWith, jsonLines, startTutti, tutti } from "../support/command.ts";
import { lacks, lacksProgram, lacksSharedData, sharedData } from "../support/needs.ts";
import { openFilter } from "./drive.ts";
import { ffmpeg, lacksPackage, PEDESTRIANS, runToEnd } from "./footage.ts";
import { PETS, petsFrames } from "./tracking-score.ts";

const EXAMPLE = fileURLToPath(new URL("../../examples/people/", import.meta.url));
const lacksFootage = lacksProgram("ffmpeg") || lacks("vtest.avi", existsSync(PEDESTRIANS));

/** A folder with the video's first frames as clip.mkv. */
function withClip(frames, files) {
  const folder = folderWith(files);
  ffmpeg(folder, `-i ${PEDESTRIANS} -frames:v ${frames} -c:v ffv1 clip.mkv`);
  return folder;
}

test("models run on a worker unless the node says otherwise", async () => {
  const nodes = {
    camera: { use: "stage-camera" },
    a: { use: "people", from: "camera" },
    b: { use: "pose", from: "camera" },
    c: { use: "people", from: "camera", thread: "main" },
  };
  expect((await buildWorkflow({ nodes })).nodes.map(({ thread }) => thread)).toEqual([
    "main",
    "worker",
    "worker",
    "main",
  ]);
});

test("overlay draws the bones that are in sight, and can black out the frame", async () => {
  const camera = { width: 40, height: 40, format: "gray8", data: new Uint8Array(1_600).fill(99) };
  const joint = (x, y, score = 1) => ({ x, y, score });
  const joints = {
    leftShoulder: joint(0.1, 0.1),
    leftElbow: joint(0.9, 0.1),
    leftWrist: joint(0.9, 0.9, 0.01),
  };
  const overlay = await openFilter("overlay", { backdrop: 0 });
  const { data } = overlay({ camera, poses: { people: [{ x: 0.1, y: 0.9, joints }] } });
  const red = (x, y) => data[3 * (40 * y + x)];
  expect([red(20, 4) > 0, red(36, 20), red(20, 20), camera.data[0]]).toEqual([true, 0, 0, 99]);
});

describe.skipIf(lacksPackage(ONNX_RUNTIME))("setting up", () => {
  const flow = { nodes: { camera: { use: "stage-camera" }, found: { use: "people", from: "camera" } } };

  test.each([
    ["is not there", {}],
    ["is damaged", { "FastestDet.onnx": "half of it" }],
  ])("a run whose model %s says how to get it", async (state, files) => {
    const cwd = folderWith({ "flow.yaml": flow, ...files });
    const { status, stderr } = await tutti(["run", "flow.yaml"], { cwd, env: { TUTTI_MODELS: cwd } });
    expect([status, stderr]).toEqual([1, expect.stringMatching(`fastestdet ${state}.*"tutti setup"`)]);
  });

  test("setup fetches the detector that a workflow names, and says when it cannot", async () => {
    const cwd = folderWith({ "flow.yaml": flow });
    const env = { TUTTI_MODELS: cwd, HF_ENDPOINT: "http://127.0.0.1:1" };
    const { status, stderr } = await tutti(["setup", "flow.yaml", "--set", "found.detector=yolox-s"], {
      cwd,
      env,
    });
    expect([status, stderr]).toEqual([
      1,
      expect.stringContaining("http://127.0.0.1:1/opencv/object_detection_yolox/"),
    ]);
  });

  test("with a model of one's own, setup fetches none", async () => {
    const cwd = folderWith({ "flow.yaml": flow });
    const args = ["setup", "flow.yaml", "--set", "found.model=own.onnx"];
    expect(await tutti(args, { cwd, env: { TUTTI_MODELS: cwd } })).toMatchObject({
      status: 0,
      stderr: "onnxruntime-node (MIT) is ready.\n",
    });
  });
});

describe.skipIf(lacksFootage || lacksPackage(ONNX_RUNTIME) || lacksSharedData())("real people", () => {
  const truth = () => petsFrames(readFileSync(sharedData("pets/truth.csv"), "utf8"));

  test.each(["FastestDet", "nanodet"])("%s finds the annotated people, and nobody else", async (name) => {
    const nodes = {
      camera: { use: "video-in", with: { url: "clip.mkv" } },
      found: {
        use: "people",
        from: "camera",
        with: { model: sharedData(`models/${name}.onnx`), minScore: 0.5 },
      },
    };
    const { objects } = await runToEnd(nodes, withClip(3));
    expect(objects).toHaveLength(3);
    for (const [frame, annotated] of truth().slice(0, 3).entries()) {
      const { people } = objects[frame].value;
      expect(people).toHaveLength(annotated.length);
      for (const { box } of annotated)
        expect(Math.max(...people.map((one) => overlap(one.box, box)))).toBeGreaterThan(0.5);
      expect(people[0].x).toBeCloseTo(people[0].box.left + people[0].box.width / 2, 9);
    }
  });

  test("the example lights the area that someone stands in, and aims the head", async () => {
    const flow = readFileSync(join(EXAMPLE, "flow.yaml"), "utf8");
    const cwd = withClip(10, {
      "flow.yaml": `${flow}\n  log: { use: log-out, from: [washes, follow] }\n`,
      "FastestDet.onnx": readFileSync(sharedData("models/FastestDet.onnx")),
    });
    const env = { TUTTI_MODELS: cwd };
    expect((await tutti(["setup", "flow.yaml"], { cwd, env })).stderr).toContain(
      "FastestDet.onnx (BSD-3-Clause) is ready",
    );
    const set = ["camera.url=clip.mkv", "camera.live=false", "monitor.port=0"].flatMap((one) => [
      "--set",
      one,
    ]);
    const { status, stdout } = await tutti(["run", "flow.yaml", ...set], { cwd, env });
    const looks = jsonLines(stdout).map(({ value }) => value);
    expect(status).toBe(0);
    expect(looks).toContainEqual(expect.objectContaining({ road: "#ff3090", gate: "#000000" }));
    expect(looks).toContainEqual({ spot: { pan: expect.any(Number), tilt: expect.any(Number) } });
  });
});

describe.skipIf(lacksFootage || lacksPackage(ONNX_RUNTIME) || lacksPackage(POSE_MODELS))("poses", () => {
  // Model-labelled: the walker on the right of the first frame.
  const box = { left: 0.825, top: 0.41, width: 0.07, height: 0.16 };
  const walker = { id: 4, x: 0.86, y: 0.49, box };
  const firstFrame = () => {
    const data = ffmpeg(
      folderWith(),
      `-i ${PEDESTRIANS} -frames:v 1 -vf crop=384:288:384:144 -f rawvideo -pix_fmt rgb24 -`,
    );
    return { width: PETS.width / 2, height: PETS.height / 2, format: "rgb24", data };
  };
  const inCrop = {
    ...walker,
    box: { left: 2 * box.left - 1, top: 2 * box.top - 0.5, width: 2 * box.width, height: 2 * box.height },
  };

  test("each model stands a walker upright in their box, and finds nobody in the grass", async () => {
    const poser = await Poser.open({ threads: 1, accelerator: "cpu" });
    const grass = { id: 5, x: 0.1, y: 0.9, box: { left: 0, top: 0.85, width: 0.05, height: 0.15 } };
    const value = { camera: firstFrame(), tracks: { tracks: [inCrop, grass] } };
    const settings = { smoothing: 100_000, maxPeople: 8 };
    for (const model of ["heavy", "full", "lite"]) {
      const { people } = await poser.find(value, [], 0, { ...settings, model });
      const depthOf = (name) => (people[0].joints[name].y - inCrop.box.top) / inCrop.box.height;
      const depths = ["nose", "leftShoulder", "leftHip", "leftKnee", "leftAnkle"].map(depthOf);
      for (const [index, usual] of [0.1, 0.22, 0.52, 0.7, 0.88].entries())
        expect(Math.abs(depths[index] - usual)).toBeLessThan(0.13);
      expect([Object.keys(people[0].joints).length, people[0].id, people[1]]).toEqual([33, 4, grass]);
    }

    const shake = async (smoothing) => {
      let [poses, last, total] = [[], undefined, 0];
      for (let tick = 0; tick < 8; tick++) {
        const jittered = { ...inCrop, box: { ...inCrop.box, left: inCrop.box.left + 0.01 * (tick % 2) } };
        const seen = { ...value, tracks: [jittered] };
        const found = await poser.find(seen, structuredClone(poses), tick * 33_000, {
          ...settings,
          smoothing,
          model: "lite",
        });
        const { nose } = found.people[0].joints;
        total += last ? Math.hypot(nose.x - last.x, nose.y - last.y) : 0;
        [poses, last] = [found.poses, nose];
      }
      return total;
    };
    expect(await shake(100_000)).toBeLessThan(0.7 * (await shake(0)));
    await poser.close();
  });

  test("a run that is cut short inside a model does not abort the process", async () => {
    const nodes = {
      camera: { use: "video-in", with: { url: PEDESTRIANS } },
      poses: { use: "pose", from: "camera" },
      log: { use: "log-out", from: "poses" },
    };
    const { child, waitFor, exited } = startTutti(["run", "flow.yaml"], {
      cwd: folderWith({ "flow.yaml": { nodes } }),
    });
    await waitFor("stdout", /people/);
    child.kill("SIGTERM");
    await waitFor("stderr", /quit now/);
    child.kill("SIGTERM");
    expect(await exited).toMatchObject({ status: 1, stderr: expect.stringContaining("Interrupted") });
  });

  test("a camera that one person fills needs no detector", async () => {
    const cwd = folderWith();
    ffmpeg(cwd, `-i ${PEDESTRIANS} -frames:v 2 -vf crop=100:100:612:232 -c:v ffv1 one.mkv`);
    const nodes = {
      camera: { use: "video-in", with: { url: "one.mkv" } },
      poses: { use: "pose", from: "camera", pin: "lite" },
    };
    const { objects } = await runToEnd(nodes, cwd);
    const { nose, leftAnkle } = objects[1].value.people[0].joints;
    expect([nose.y < 0.3, leftAnkle.y > 0.7]).toEqual([true, true]);
  });
});
