import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { accessTo, addressMistakes } from "../../src/connectors/media/address.ts";
import { folderWith, startTutti, tutti } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { ffmpeg, gather, processesWith, runToEnd } from "./footage.ts";

const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const clip = (seconds, size = "64x48") =>
  ffmpeg(
    ".",
    `-f lavfi -i testsrc=s=${size}:r=30:d=${seconds} -c:v ffv1 -cluster_time_limit 1 -f matroska -`,
  );

async function serve(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { sockets, host: `127.0.0.1:${server.address().port}` };
}

async function watch(params, more = {}) {
  const gathered = await gather({ camera: { use: "video-in", with: params }, ...more });
  onTestFinished(() => gathered.run.abort());
  return { ...gathered, camera: () => gathered.run.stats().nodes.camera };
}

test("each kind of address asks for its own grant", () => {
  const urls = [
    "/films/a.mp4",
    "file:///films/a%20b.mp4",
    "/dev/video2",
    "alsa://hw:1",
    "RTSP://me:secret@camera.test/main",
  ];
  expect(urls.flatMap((url) => accessTo(url, "read"))).toEqual([
    "read:/films/a.mp4",
    "read:/films/a b.mp4",
    "device:/dev/video2",
    "device:hw:1",
    "net:camera.test:554",
  ]);
});

test.each(["http://127.0.0.1:1\\@127.0.0.2:2/", "tcp://127.0.0\t.1:1", "http:///127.0.0.1/a"])(
  "%j is refused, as ffmpeg would reach another host than the grant names",
  (url) => expect(addressMistakes(url, "in")).toHaveLength(1),
);

describe.skipIf(["ffmpeg", "ps", "mkfifo"].some(lacksProgram))("live media", () => {
  test.runIf(process.platform === "linux").each(["udp", "rtp"])(
    "%s on loopback is not open to the network",
    async (scheme) => {
      const probe = createSocket("udp4").bind(0, "127.0.0.1");
      await once(probe, "listening");
      const { port } = probe.address();
      await once(probe.close(), "close");
      await watch({ url: `${scheme}://127.0.0.1:${port}` });
      const bound = new RegExp(`: (\\w{8}):${port.toString(16).padStart(4, "0")} `, "i");
      await eventually(() => bound.exec(readFileSync("/proc/net/udp", "utf8"))?.[1]).toBeDefined();
      expect(bound.exec(readFileSync("/proc/net/udp", "utf8"))?.[1]).toBe("0100007F");
    },
  );

  test("ffmpeg alive with no frames is shown as stale, and restarted ever more slowly until they return", async () => {
    const film = clip(1);
    const { sockets, host } = await serve(createServer((socket) => socket.write(film)));
    const { run, objects, warnings, camera } = await watch({ url: `tcp://${host}`, timeout: "400ms" });
    await eventually(() => camera().status).toBe("stale");
    const before = objects.length;
    expect(before).toBeGreaterThan(20);
    expect(warnings[0]).toBe(`tcp://${host} is stale: no video came for 400ms. Trying again in 250ms.`);
    await eventually(() => objects.length > before && camera().status).toBeUndefined();
    await eventually(() => sockets.length).toBeGreaterThanOrEqual(3);
    expect(objects[0].time / 1_000).toBeGreaterThan(Date.now() - 60_000);
    await run.stop();
    expect(processesWith(`tcp://${host}`)).toEqual([]);
  });

  test("the pause between tries doubles", async () => {
    const times = [];
    const { host } = await serve(createServer((socket) => times.push(performance.now()) && socket.destroy()));
    const { camera } = await watch({ url: `tcp://${host}` });
    await eventually(() => times.length).toBeGreaterThanOrEqual(4);
    expect([250, 500, 1_000].map((pause, index) => times[index + 1] - times[index] >= pause)).toEqual([
      true,
      true,
      true,
    ]);
    expect(camera().status).toBe("offline");
  });

  test("start-up has its own, longer timeout", async () => {
    const film = clip(1);
    const { host } = await serve(createServer((socket) => setTimeout(() => socket.write(film), 700)));
    const patient = await watch({ url: `tcp://${host}`, timeout: "100ms" });
    const hasty = await watch({ url: `tcp://${host}`, startTimeout: "200ms" });
    await eventually(() => patient.objects.length).toBeGreaterThan(0);
    await eventually(() => hasty.warnings[0]).toMatch("no video came for 200ms");
  });

  test("a password reaches the camera, and no message or statistic", async () => {
    const logins = [];
    const { host } = await serve(
      createHttpServer((request, response) => {
        logins.push(request.headers.authorization);
        response.writeHead(401, { "www-authenticate": 'Basic realm="camera"' }).end();
      }),
    );
    const cwd = folderWith({
      "flow.json": {
        nodes: {
          camera: { use: "video-in", with: { url: `http://me:hunter2@${host}/live?loginpas=hunter2` } },
        },
      },
    });
    const { child, waitFor, exited } = startTutti(["run", "flow.json", "--stats", "stats.json"], {
      cwd,
      env: { no_proxy: "*" },
    });
    await waitFor("stderr", /me:\*\*\*@.* is offline: .*401/);
    child.kill("SIGINT");
    const { stdout, stderr } = await exited;
    expect(logins).toContain(`Basic ${btoa("me:hunter2")}`);
    expect(stdout + stderr + readFileSync(join(cwd, "stats.json"), "utf8")).not.toMatch("hunter2");
  });

  test("a stalled ffmpeg does not outlive a Tutti that is killed", async () => {
    const { sockets, host } = await serve(createServer());
    const cwd = folderWith({
      "flow.json": { nodes: { ears: { use: "audio-in", with: { url: `tcp://${host}` } } } },
    });
    const { child } = startTutti(["run", "flow.json"], { cwd });
    await eventually(() => sockets.length).toBe(1);
    expect(processesWith(`tcp://${host}`)).toHaveLength(1);
    child.kill("SIGKILL");
    await eventually(() => processesWith(`tcp://${host}`)).toEqual([]);
  });

  test("recorded input that stalls ends the run", async () => {
    const cwd = folderWith({
      "flow.json": {
        nodes: { camera: { use: "video-in", with: { url: "pipe.mkv", startTimeout: "300ms" } } },
      },
    });
    execFileSync("mkfifo", [join(cwd, "pipe.mkv")]);
    const { status, stderr } = await tutti(["run", "flow.json"], { cwd });
    expect(stderr).toMatch("pipe.mkv has stalled: no video came for 300ms");
    expect([status, processesWith(cwd)]).toEqual([1, []]);
  });

  test("a playlist file does not reach the network", async () => {
    const { sockets, host } = await serve(createServer((socket) => socket.destroy()));
    const list = `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://${host}/a.ts\n#EXT-X-ENDLIST\n`;
    const nodes = { camera: { use: "video-in", with: { url: "list.m3u8" } } };
    await expect(runToEnd(nodes, folderWith({ "list.m3u8": list }))).rejects.toThrow("not on whitelist");
    expect(sockets).toEqual([]);
  });

  test("a camera that is not plugged in is waited for", async () => {
    const { warnings } = await watch({ url: "/dev/video987" });
    await eventually(() => warnings[0]).toMatch(/^\/dev\/video987 is offline: .*No such file/);
  });

  test("frames that a slow workflow cannot read are skipped and counted", async () => {
    const film = clip(1.5, "640x480");
    const { host } = await serve(createServer((socket) => socket.write(film)));
    const slow = {
      from: "camera",
      use: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120),
    };
    const { camera } = await watch({ url: `tcp://${host}` }, { slow });
    await eventually(() => camera().dropped.behind ?? 0).toBeGreaterThan(5);
  });

  test("video-out streams, and comes back after the receiver hangs up", async () => {
    const received = [];
    const { sockets, host } = await serve(
      createServer((socket) =>
        socket.on("data", (bytes) => (sockets.length === 1 ? socket.destroy() : received.push(bytes))),
      ),
    );
    const { run, warnings } = await gather({
      floor: { use: "stage-floor" },
      out: { use: "video-out", from: "floor", with: { url: `tcp://${host}` } },
    });
    onTestFinished(() => run.abort());
    await eventually(() => received.length).toBeGreaterThan(5);
    await run.stop();
    expect(warnings.join()).toMatch(`Cannot write tcp://${host}`);
    const folder = folderWith({ "got.ts": Buffer.concat(received) });
    expect(ffmpeg(folder, "-i got.ts -frames:v 1 -f rawvideo -pix_fmt gray -")).toHaveLength(32 * 24);
  });
});

/** An RTSP microphone that plays a constant quarter of full scale, over the connection that asked for it. */
function rtspMicrophone(socket) {
  const description =
    "v=0\r\ns=microphone\r\nm=audio 0 RTP/AVP 96\r\na=rtpmap:96 L16/8000/1\r\na=control:sound\r\n";
  const answers = {
    DESCRIBE: `Content-Type: application/sdp\r\nContent-Length: ${description.length}\r\n\r\n${description}`,
    SETUP: "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
  };
  socket.on("data", (request) => {
    const [, method, sequence] = /^([A-Z_]+) .*CSeq: (\d+)/s.exec(request) ?? [];
    if (method) socket.write(`RTSP/1.0 200 OK\r\nCSeq: ${sequence}\r\n${answers[method] ?? "\r\n"}`);
    for (let count = 0; method === "PLAY" && count < 100; count++) {
      const head = Buffer.from([0x24, 0, 1, 76, 0x80, 96, 0, count, 0, 0, 0, 0, 0, 0, 0, 1]);
      head.writeUInt32BE(160 * count, 8);
      socket.write(Buffer.concat([head, Buffer.alloc(320, Buffer.of(0x20, 0))]));
    }
  });
}

test.skipIf(lacksProgram("ffmpeg"))("audio-in hears an RTSP stream", async () => {
  const { host } = await serve(createServer(rtspMicrophone));
  const { run, objects } = await gather({
    ears: { use: "audio-in", with: { url: `rtsp://${host}/`, samples: 400 } },
  });
  onTestFinished(() => run.abort());
  await eventually(() => objects.length).toBeGreaterThan(10);
  expect(objects[10].value).toEqual({ rate: 8_000, channels: [new Float32Array(400).fill(0.25)] });
});
