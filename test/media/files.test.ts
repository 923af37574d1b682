import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { lacks, lacksProgram } from "../support/needs.ts";
import { ffmpeg, frameTimes, gather, PEDESTRIANS, processesWith, runToEnd } from "./footage.ts";

const RED_BOX = "-f lavfi -i color=black:s=160x120:r=30:d=0.5,drawbox=x=40:y=30:w=40:h=30:c=red:t=fill";
const video = (params) => ({ camera: { use: "video-in", with: params } });
const blobFlow = (url) => ({
  nodes: {
    ...video({ url }),
    red: { use: "color-blobs", from: "camera", with: { color: "#ff0000" } },
    out: { use: "log-out", from: "red" },
  },
});

describe.skipIf(lacksProgram("ffmpeg") || lacksProgram("ps"))("media files", () => {
  test.each(["box.mp4", "-i box: 100%d é.mp4"])(
    "color-blobs runs on %s, with times rounded down",
    async (name) => {
      const cwd = folderWith({ "flow.json": blobFlow(name) });
      ffmpeg(cwd, `${RED_BOX} made.mp4`);
      renameSync(join(cwd, "made.mp4"), join(cwd, name));
      const { status, stdout } = await tutti(["run", "flow.json"], { cwd });
      expect(status).toBe(0);
      const blobs = [{ x: expect.closeTo(0.375), y: expect.closeTo(0.375), area: expect.closeTo(0.0625) }];
      expect(jsonLines(stdout)).toEqual(
        Array.from({ length: 15 }, (_, n) => ({ time: Math.floor((n * 1e6) / 30), value: { blobs } })),
      );
    },
  );

  test("frames keep uneven stamps, through video-in and through video-out", async () => {
    const folder = folderWith();
    ffmpeg(
      folder,
      "-f lavfi -i testsrc=s=65x49:r=50:d=0.1 -vf setpts=N*N+5 -fps_mode passthrough -c:v ffv1 uneven.mkv",
    );
    const out = (url) => ({ use: "video-out", from: "camera", with: { url } });
    const outputs = {
      mp4: out("copy.mp4"),
      mkv: out("copy.mkv"),
      webm: out("copy.webm"),
      avi: out("copy.avi"),
      gif: out("copy.gif"),
      all: out("n%d.png"),
      last: out("last.png"),
    };
    const { objects } = await runToEnd({ ...outputs, ...video({ url: "uneven.mkv" }) }, folder);
    expect(objects.map(({ time }) => time)).toEqual([100_000, 120_000, 180_000, 280_000, 420_000]);
    for (const name of ["copy.mp4", "copy.mkv", "copy.webm", "copy.gif"])
      expect(frameTimes(join(folder, name)), name).toEqual([0, 0.02, 0.08, 0.18, 0.32]);
    expect(frameTimes(join(folder, "copy.avi")).length).toBeGreaterThanOrEqual(10);
    expect(readdirSync(folder).filter((name) => /^n\d/.test(name))).toHaveLength(5);
    expect(ffmpeg(folder, "-i last.png -f rawvideo -pix_fmt rgb24 -").equals(objects[4].value.data)).toBe(
      true,
    );
  });

  test("scales, thins and grays frames", async () => {
    const folder = folderWith();
    ffmpeg(folder, `${RED_BOX} box.mkv`);
    const { objects } = await runToEnd(
      video({ url: "box.mkv", width: 80, fps: 10, format: "gray8", scale: 0.5, frameStep: 2 }),
      folder,
    );
    expect(objects.map(({ time }) => time)).toEqual([0, 200_000, 400_000]);
    expect(objects[0].value).toMatchObject({
      width: 40,
      height: 30,
      format: "gray8",
      data: { length: 1_200 },
    });
  });

  test("reads standard input, a raw stream with no stamps, and a change of size", async () => {
    const cwd = folderWith({ "flow.json": blobFlow("-") });
    const input = Buffer.concat(
      ["null", "scale=80:60"].map((filter) => ffmpeg(cwd, `${RED_BOX},${filter} -f h264 -`)),
    );
    const lines = jsonLines((await tutti(["run", "flow.json"], { cwd, input })).stdout);
    expect(lines.map(({ value }) => value.blobs[0].x)).toEqual(Array(30).fill(expect.closeTo(0.375)));
    expect(new Set(lines.map(({ time }) => time)).size).toBe(30);
  });

  test("audio-in gives each channel's samples, timed by the first", async () => {
    const folder = folderWith();
    ffmpeg(folder, "-f lavfi -i aevalsrc=t|-t|0.5:s=44100:d=1 -c:a pcm_f32le ramps.wav");
    const read = async (params) =>
      (await runToEnd({ ears: { use: "audio-in", with: { url: "ramps.wav", ...params } } }, folder)).objects;
    const blocks = await read({ samples: 64 });
    expect(blocks.map(({ time }) => time)).toEqual(
      Array.from({ length: 690 }, (_, n) => Math.floor((n * 64e6) / 44_100)),
    );
    expect(blocks[689].value.channels.map((samples) => [samples.length, samples[3]])).toEqual(
      [44_099 / 44_100, -44_099 / 44_100, 0.5].map((last) => [4, Math.fround(last)]),
    );
    const mono = await read({ rate: 8_000, channels: 1, samples: 4_000 });
    expect(mono).toMatchObject(
      [0, 500_000].map((time) => ({ time, value: { rate: 8_000, channels: [{ length: 4_000 }] } })),
    );
  });

  test.each([
    ["absent.mp4", /flow\.json:1:\d+: There is no file .*absent\.mp4/],
    ["empty.mp4", /empty\.mp4: It cannot be read: it is empty/],
    ["text.mp4", /text\.mp4: It cannot be read: .*Invalid data/],
    ["sound.wav", /sound\.wav: It cannot be read: it holds no video/],
    ["concat://a|b", /flow\.json:1:\d+: .*concat:\/\/ is not a kind of address/],
  ])("%s is a mistake, clearly told", async (url, message) => {
    const cwd = folderWith({
      "flow.json": blobFlow(url),
      "empty.mp4": "",
      "text.mp4": "not a film\n".repeat(99),
    });
    if (url === "sound.wav") ffmpeg(cwd, "-f lavfi -i sine=d=0.1 sound.wav");
    const { status, stderr } = await tutti(["run", "flow.json"], { cwd });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect([status, processesWith(cwd)]).toEqual([2, []]);
  });

  test("a file that was cut short gives what it has, and says so", async () => {
    const folder = folderWith();
    const whole = ffmpeg(folder, "-f lavfi -i testsrc=s=64x48:r=30:d=1 -c:v ffv1 -f matroska -");
    writeFileSync(join(folder, "cut.mkv"), whole.subarray(0, whole.length / 2));
    const { objects, warnings } = await runToEnd(video({ url: "cut.mkv" }), folder);
    expect(objects.length).toBeGreaterThan(10);
    expect(warnings).toEqual([expect.stringMatching(/cut\.mkv is damaged or cut short/)]);
  });

  test("a missing ffmpeg is named, with how to get it", async () => {
    const film = {
      camera: { use: "stage-floor" },
      film: { use: "video-out", from: "camera", with: { url: "a.mp4" } },
    };
    const flows = {
      "file.json": blobFlow("file.json"),
      "live.json": blobFlow("tcp://127.0.0.1:1"),
      "out.json": { nodes: film },
    };
    const cwd = folderWith(flows);
    for (const flow of Object.keys(flows)) {
      const { status, stderr } = await tutti(["run", flow], { cwd, env: { PATH: cwd } });
      expect(stderr).toMatch(/need ffmpeg, which is not on the PATH\. Install/);
      expect(status).toBe(1);
    }
  });

  test("a program that starts on a missing file is told so", async () => {
    await expect(runToEnd(video({ url: "absent.mp4" }), folderWith())).rejects.toThrow(
      "absent.mp4: It cannot be read: there is no such file",
    );
  });

  test("video-out says why it cannot write", async () => {
    const nodes = {
      floor: { use: "stage-floor", with: { live: false, duration: "50ms" } },
      film: { use: "video-out", from: "floor", with: { url: "taken/a.mp4" } },
    };
    await expect(runToEnd(nodes, folderWith({ taken: "" }))).rejects.toThrow(/Cannot write .*a\.mp4: /);
  });

  test.each([
    ["last.png", ["last.png"]],
    ["50%-%02d.png", ["50%-01.png", "50%-02.png"]],
  ])(
    "pictures named %s go to and come from a new folder whose name looks like a pattern",
    async (name, made) => {
      const folder = folderWith();
      const nodes = {
        floor: { use: "stage-floor", with: { live: false, duration: "50ms" } },
        film: { use: "video-out", from: "floor", with: { url: `100%done/${name}` } },
      };
      await runToEnd({ film: nodes.film, floor: nodes.floor }, folder);
      expect(readdirSync(join(folder, "100%done"))).toEqual(made);
      const { objects } = await runToEnd(video({ url: `100%done/${made[0]}` }), folder);
      expect(objects).toMatchObject([{ value: { width: 32, height: 24 } }]);
    },
  );

  test("a run that is stopped midway leaves a whole film, and no ffmpeg", async () => {
    const folder = folderWith();
    ffmpeg(folder, "-f lavfi -i testsrc=s=64x48:r=30:d=60 -c:v mpeg4 long.avi");
    const film = { use: "video-out", from: "camera", with: { url: "part.mp4" } };
    const { run, objects, warnings } = await gather(
      { film, ...video({ url: "long.avi", live: true }) },
      folder,
    );
    await expect.poll(() => objects.length, { timeout: 30_000 }).toBeGreaterThan(3);
    await run.stop();
    expect([processesWith(folder), warnings]).toEqual([[], []]);
    expect(frameTimes(join(folder, "part.mp4"))).toHaveLength(objects.length);
  });

  test.skipIf(lacks("vtest.avi", existsSync(PEDESTRIANS)))(
    "pedestrians are followed through real footage",
    async () => {
      const folder = folderWith();
      ffmpeg(folder, `-t 20 -i ${PEDESTRIANS} -c copy walk.avi`);
      const nodes = {
        ...video({ url: "walk.avi", width: 384 }),
        moving: { use: "motion", from: "camera" },
        people: { use: "track", from: "moving" },
      };
      const seen = (await runToEnd(nodes, folder)).objects.slice(20).map(({ value }) => value.tracks);
      // Between three and eight people walk in these seconds, and several cross a good part of the view.
      expect(seen.filter(({ length }) => length >= 2 && length <= 9).length).toBeGreaterThan(
        0.95 * seen.length,
      );
      const spans = [...new Set(seen.flat().map(({ id }) => id))].map((id) => {
        const xs = seen.flat().flatMap((one) => (one.id === id ? one.x : []));
        return Math.max(...xs) - Math.min(...xs);
      });
      expect(spans.filter((span) => span > 0.25).length).toBeGreaterThanOrEqual(3);
    },
  );
});
