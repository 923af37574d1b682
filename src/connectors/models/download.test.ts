import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../../../test/support/command.ts";
import { download } from "./download.ts";

const WEIGHTS = randomBytes(300_000);

/** `answer` gets the response and the first byte that was asked for. */
async function publish(answer) {
  const starts = [];
  const server = createServer((request, response) => {
    starts.push(Number(/\d+/.exec(request.headers.range ?? "0")));
    answer(response, starts.at(-1));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/a.onnx`;
  const sha256 = createHash("sha256").update(WEIGHTS).digest("hex");
  return { starts, server, wanted: { file: "a.onnx", url, bytes: WEIGHTS.length, sha256 } };
}

const theRest = (response, start) => response.writeHead(start ? 206 : 200).end(WEIGHTS.subarray(start));
const holds = (folder) => [readdirSync(folder), readFileSync(join(folder, "a.onnx")).equals(WEIGHTS)];

test("a file is fetched once, with its progress, and again if it is damaged", async () => {
  const { wanted, starts } = await publish(theRest);
  const [folder, progress] = [folderWith({ "a.onnx": "damaged" }), []];
  await download(wanted, folder, (bytes) => progress.push(bytes));
  await download(wanted, folder, (bytes) => progress.push(-bytes));
  expect([starts, progress.at(-1), holds(folder)]).toEqual([[0], WEIGHTS.length, [["a.onnx"], true]]);
});

test("a link that breaks is taken up where it broke", async () => {
  let breakLink = () => {};
  const { wanted, starts } = await publish((response, start) => {
    response.writeHead(start ? 206 : 200, { "content-length": WEIGHTS.length - start });
    response.write(WEIGHTS.subarray(start, start + 100_000));
    breakLink = () => response.destroy();
  });
  const folder = folderWith();
  await download(wanted, folder, (bytes) => bytes % 100_000 === 0 && bytes < WEIGHTS.length && breakLink());
  expect([starts, holds(folder)]).toEqual([
    [0, 100_000, 200_000],
    [["a.onnx"], true],
  ]);
});

test.each([
  ["knows ranges", theRest],
  ["does not", (response) => response.end(WEIGHTS)],
])("an earlier run's part is completed by a server that %s", async (_, answer) => {
  const { wanted, starts } = await publish(answer);
  const folder = folderWith({ "a.onnx.part": WEIGHTS.subarray(0, 1_234) });
  await download(wanted, folder, () => {});
  expect([starts, holds(folder)]).toEqual([[1_234], [["a.onnx"], true]]);
});

test.each([
  ["a login page", Buffer.from("<html>Welcome to the theatre's network</html>")],
  ["other weights", randomBytes(WEIGHTS.length)],
  ["too much", Buffer.concat([WEIGHTS, WEIGHTS])],
])("%s is thrown away", async (_, sent) => {
  const { wanted } = await publish((response) => response.end(sent));
  const folder = folderWith();
  await expect(download(wanted, folder, () => {})).rejects.toThrow("is not the published a.onnx");
  expect(readdirSync(folder)).toEqual([]);
});

test("offline, it says what to fetch and where to put it, and keeps what it has", async () => {
  const { wanted, server } = await publish(theRest);
  await once(server.close(), "close");
  const folder = folderWith({ "a.onnx.part": WEIGHTS.subarray(0, 10) });
  await expect(download(wanted, folder, () => {})).rejects.toThrow(
    `fetch ${wanted.url} elsewhere, and save it as ${join(folder, "a.onnx")}`,
  );
  expect(readdirSync(folder)).toEqual(["a.onnx.part"]);
});
