// Checks the pose models, as translated to ONNX, against Google's own runtime on the same random picture.
// Needs "tutti setup", and "pip install ai-edge-litert". PYTHON names the interpreter.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createJiti } from "jiti";

const source = (path) => createJiti(import.meta.url).import(`../../src/${path}.ts`);
const { POSE_HASHES, poseModelPath } = await source("connectors/models/catalog");
const { openPoseModel } = await source("connectors/people/pose-model");
const { seededRandom } = await source("core/random");

const LITERT = `
import json, sys, numpy as np
from ai_edge_litert.interpreter import Interpreter
model = Interpreter(sys.argv[1])
model.allocate_tensors()
model.set_tensor(model.get_input_details()[0]["index"], np.frombuffer(sys.stdin.buffer.read(), "f4").reshape(1, 256, 256, 3))
model.invoke()
print(json.dumps([model.get_tensor(one["index"]).ravel().tolist() for one in model.get_output_details()]))
`;

const data = Float32Array.from({ length: 256 * 256 * 3 }, seededRandom(1));
for (const name of Object.keys(POSE_HASHES)) {
  const args = ["-c", LITERT, await poseModelPath(name)];
  const options = { input: data, maxBuffer: 2 ** 26, stdio: "pipe" };
  const [landmarks, presence, , heat] = JSON.parse(
    execFileSync(process.env.PYTHON ?? "python3", args, options),
  );
  const session = await openPoseModel(name, { threads: 1, accelerator: "cpu" });
  const own = await session.run([{ shape: [1, 256, 256, 3], data }]);
  for (const [output, expected] of Object.entries({ landmarks, presence, heat })) {
    assert.equal(own[output].data.length, expected.length);
    const worst = expected.reduce((most, one, at) => Math.max(most, Math.abs(one - own[output].data[at])), 0);
    assert(worst < 0.01, `${name}: ${output} differs by ${worst}`);
    console.log(`${name}: ${output} differs by at most ${worst.toPrecision(2)}`);
  }
  await session.close();
}
