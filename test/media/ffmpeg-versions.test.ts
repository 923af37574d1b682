// What differs between versions of ffmpeg, or between systems. test/slow/ffmpeg.mjs runs these with other versions.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { accessTo } from "../../src/connectors/media/address.ts";
import { modeAfterRefusal } from "../../src/connectors/media/device-modes.ts";
import { frameRateOf } from "../../src/connectors/media/frame-rate.ts";
import { Grants } from "../../src/platform/mesh/grants.ts";
import { folderWith } from "../support/command.ts";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { ffmpeg, gather, runToEnd } from "./footage.ts";

const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const camera = (params) => ({ camera: { use: "video-in", with: params } });
const ears = (params) => ({ ears: { use: "audio-in", with: params } });

/** A Mac camera's refusal, in the form that libavdevice prints it. */
const REFUSAL = [
  "Selected framerate (29.970030) is not supported by the device.",
  "Supported modes:",
  ...["1920x1080@[1.000000 15.000000]", "1280x720@[1.000000 60.000240]", "1280x720@[1.000000 30.000030]"],
  ...["1080x1920@[1.000000 30.000000]", "640x480@[1.000000 30.000000]", "1552x1552@[1.000000 30.000000]"],
]
  .map((line) => `[avfoundation @ 0x7f01] ${line.endsWith("]") ? `  ${line}fps` : line}\n`)
  .join("");

test.each([
  [{}, [1280, 720, 30.00003]],
  [{ fps: 5 }, [1920, 1080, 15]],
  [{ fps: 50 }, [1280, 720, 60.00024]],
  [{ width: 320, height: 240, fps: 10 }, [640, 480, 30]],
  [{ width: 1000 }, [1280, 720, 30.00003]],
  [{ width: 540, height: 960 }, [1080, 1920, 30]],
])("of a camera's modes, %j gets %j", (wanted, [width, height, fps]) => {
  expect(modeAfterRefusal(REFUSAL, wanted)).toEqual({ width, height, fps });
});

test.each([
  ["stamps in microseconds", 30, (n) => Math.floor((n * 1e6) / 30)],
  ["stamps in milliseconds", 30, (n) => Math.round((n * 1e3) / 30) * 1e3],
  ["television", 30 / 1.001, (n) => Math.floor((n * 1.001e6) / 30)],
  ["a burst, and then jitter", 25, (n) => (n < 12 ? n * 100 : (n - 11) * 40_000 + (n % 3) * 4_000)],
  ["a gap", 50, (n) => n * 20_000 + (n > 25 ? 500_000 : 0)],
  ["a time lapse", 0.1, (n) => n * 1e7],
  ["equal times", 30, () => 0],
])("the frame rate of %s is %d", (_, fps, timeOf) => {
  expect(frameRateOf(Array.from({ length: 31 }, (_, n) => timeOf(n)))).toBeCloseTo(fps, 6);
});

describe.skipIf(lacksProgram("ffmpeg"))("ffmpeg", () => {
  test.each([
    [4, { channels: 4 }, [1, 2, 3, 4]],
    [4, { channels: 4, rate: 16_000 }, [1, 2, 3, 4]],
    [9, { channels: 9 }, [1, 2, 3, 4, 5, 6, 7, 8, 9]],
    [18, { channels: 18, rate: 16_000 }, Array.from({ length: 18 }, (_, n) => n + 1)],
    [6, { channels: 3 }, [1, 2, 3]],
    [9, { channels: 1 }, [45 / 3]],
    [2, { channels: 1 }, [3 * Math.SQRT1_2]],
    [1, { channels: 2 }, [1, 1]],
  ])("audio-in of %i channels with %j applies no layout of speakers", async (count, params, levels) => {
    const samples = Int16Array.from({ length: 800 * count }, (_, n) => 1_000 * (1 + (n % count)));
    const folder = folderWith({ raw: new Uint8Array(samples.buffer) });
    ffmpeg(folder, `-guess_layout_max 0 -f s16le -ar 8000 -ac ${count} -i raw -c copy array.wav`);
    const [{ value }] = (await runToEnd(ears({ url: "array.wav", ...params }), folder)).objects;
    expect(value.channels.map((own) => own[400] * 32.768)).toEqual(levels.map((one) => expect.closeTo(one)));
  });

  test("audio-in does not make up channels", async () => {
    const folder = folderWith();
    ffmpeg(folder, "-f lavfi -i aevalsrc=0|0:d=0.1 two.wav");
    await expect(runToEnd(ears({ url: "two.wav", channels: 4 }), folder)).rejects.toThrow(
      "it has 2 channels, and the node asks for 4",
    );
  });

  test.each([
    ["640x480", "30", "30/1", 30],
    ["640x480", "60", "60/1", 31],
    ["64x48", "30000/1001", "30000/1001", 10],
    ["64x48", "2", "2/1", 10],
  ])("video-out of %s at %s declares that rate, and a level to suit", async (size, rate, declared, level) => {
    const folder = folderWith();
    ffmpeg(folder, `-f lavfi -i color=red:s=${size}:r=${rate} -frames:v 10 -c:v mpeg4 in.mp4`);
    const out = (url) => ({ use: "video-out", from: "camera", with: { url } });
    await runToEnd({ mp4: out("a.mp4"), mkv: out("a.mkv"), ...camera({ url: "in.mp4" }) }, folder);
    for (const name of ["a.mp4", "a.mkv"]) {
      const args = ["-v", "error", "-count_frames", "-show_streams", "-of", "json", join(folder, name)];
      expect(JSON.parse(execFileSync("ffprobe", args)).streams, name).toMatchObject([
        { level, r_frame_rate: declared, avg_frame_rate: declared, nb_read_frames: "10" },
      ]);
    }
  });

  test("a live file is never ahead of its own time, and can loop", async () => {
    const folder = folderWith();
    ffmpeg(
      folder,
      "-f lavfi -i testsrc=s=64x48:r=10:d=1 -f lavfi -i sine=r=8000:d=1 -c:v ffv1 -c:a pcm_s16le a.mkv",
    );
    const [once, film, sound] = await Promise.all([
      runToEnd(camera({ url: "a.mkv", live: true }), folder),
      ...[camera({ url: "a.mkv", loop: true }), ears({ url: "a.mkv", loop: true, samples: 800 })].map(
        async (nodes) => {
          const looped = await gather(nodes, folder);
          await eventually(() => looped.objects.length).toBeGreaterThan(12);
          await looped.run.stop();
          return looped;
        },
      ),
    ]);
    // The margin is for a first frame that is stamped late. ffmpeg's own pacing would run half a second ahead.
    for (const { objects } of [once, film, sound])
      expect(objects[9].time - objects[0].time).toBeGreaterThan(750_000);
    for (const { objects } of [film, sound])
      expect(objects[12].time - objects[0].time).toBeGreaterThan(1_050_000);
    expect(once.objects).toHaveLength(10);
    expect(film.objects[11].value).toEqual(film.objects[1].value);
  });

  test("a raw stream, in which ffmpeg cannot seek, loops too", async () => {
    const folder = folderWith();
    ffmpeg(folder, "-f lavfi -i testsrc=s=64x48:r=30 -frames:v 3 raw.h264");
    const { run, objects } = await gather(camera({ url: "raw.h264", loop: true }), folder);
    await eventually(() => objects.length).toBeGreaterThan(3);
    await run.stop();
  });

  test("only a file named as a playlist leads to others, and it needs leave to read anything", async () => {
    const elsewhere = folderWith();
    ffmpeg(elsewhere, "-f lavfi -i testsrc=s=64x48:r=10:d=1 private.ts");
    const list = `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${join(elsewhere, "private.ts")}\n#EXT-X-ENDLIST\n`;
    const folder = folderWith({
      "list.m3u8": list,
      "list.mp4": list,
      "joined.mp4": "ffconcat version 1.0\nfile near.ts\n",
      "near.ts": readFileSync(join(elsewhere, "private.ts")),
    });
    const play = (url) => runToEnd(camera({ url }), folder);
    await expect(play("list.mp4")).rejects.toThrow("It cannot be read");
    await expect(play("joined.mp4")).rejects.toThrow("it is a list of other files");
    expect((await play("list.m3u8")).objects).toHaveLength(10);
    const grants = new Grants([`read:${folder}`], { secret: [], readOnly: [] });
    const refusals = (name) =>
      accessTo(join(folder, name), "read").flatMap((need) => grants.refusalOf(need) ?? []);
    expect([refusals("list.m3u8").length, refusals("near.ts").length]).toEqual([1, 0]);
  });

  /** Puts an ffmpeg on the PATH whose device refuses, unless `accepts` matches the options, and is then a test picture. */
  async function openDevice(nodes, { accepts, refusal, source }) {
    const folder = folderWith({ refusal });
    const script = `#!/bin/sh
      options=; while [ "$1" != -i ]; do options="$options $1"; shift; done; shift 2
      echo "$options" >> ${folder}/asked
      case "$options" in ${accepts}) exec ${findProgram("ffmpeg")} -v error -re -f lavfi -i ${source} "$@";; esac
      cat ${folder}/refusal >&2; exit 1`;
    writeFileSync(join(folder, "ffmpeg"), script);
    chmodSync(join(folder, "ffmpeg"), 0o755);
    vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    const gathered = await gather(nodes);
    onTestFinished(() => gathered.run.abort());
    return { ...gathered, asked: () => readFileSync(join(folder, "asked"), "utf8").match(/(?<=-f ).*/g) };
  }

  describe.skipIf(process.platform === "win32")("with a stand-in for a device", () => {
    const picture = "testsrc=s=64x48:r=30";

    test("a Mac camera opens in a mode that it has, and frames get the node's size", async () => {
      const device = { accepts: '*"640x480 -framerate 30"', refusal: REFUSAL, source: picture };
      const { objects, warnings } = await openDevice(
        camera({ url: "avfoundation://0", width: 32, height: 24, fps: 12 }),
        device,
      );
      await eventually(() => objects[0]?.value).toMatchObject({ width: 32, height: 24 });
      expect(warnings).toEqual([]);
    });

    test("one that refuses its own modes has them listed", async () => {
      const device = { accepts: "never", refusal: REFUSAL, source: picture };
      const { warnings } = await openDevice(camera({ url: "avfoundation://0" }), device);
      await eventually(() => warnings[0]).toMatch(
        /offline: .*Supported modes: 1920x1080@15, .* 1552x1552@30\./,
      );
    });

    test("a Windows microphone gets a small buffer, and its own rate if it refuses the node's", async () => {
      const refusal = "[dshow @ 0x1] Could not set audio only options\n";
      const device = { accepts: '*"dshow -audio_buffer_size 20"', refusal, source: "sine" };
      const { objects, asked } = await openDevice(ears({ url: "dshow://Microphone", rate: 7_000 }), device);
      await eventually(() => objects[0]?.value.rate).toBe(7_000);
      expect(asked()).toEqual([
        "dshow -sample_rate 7000 -audio_buffer_size 20",
        "dshow -audio_buffer_size 20",
      ]);
    });
  });
});
