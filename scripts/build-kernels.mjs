// Compiles kernels/ to the modules that the pixel operators and logs load. With --check it says whether they are current.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import asc from "assemblyscript/asc";

const ROOT = join(import.meta.dirname, "..");
const TARGETS = {
  "kernels/index.ts": "src/operators/media/vision/simd/module.ts",
  "kernels/tables/index.ts": "src/connectors/logs/numeric/module.ts",
};
const FLAGS = "-O3 --noAssert --enable simd --runtime stub --outFile kernels.wasm";

/** AssemblyScript's own way is a decorator on each function, which is not TypeScript and cannot be linted. */
class InlineEverything {
  afterCompile(module) {
    this.binaryen.setAlwaysInlineMaxSize(100_000);
    module.runPasses(["inlining"]);
  }
}

for (const [entry, target] of Object.entries(TARGETS)) {
  let wasm;
  const { error, stderr } = await asc.main([entry, "--baseDir", ROOT, ...FLAGS.split(" ")], {
    transforms: [InlineEverything],
    writeFile(_, contents) {
      wasm = contents;
    },
  });
  if (error) throw new Error(`${error.message}\n${stderr}`);

  const lines = Buffer.from(wasm)
    .toString("base64")
    .match(/.{1,100}/g);
  const text = `// Written by scripts/build-kernels.mjs from kernels/. Do not edit.
export const KERNELS_BASE64 = \`
${lines.join("\n")}
\`;
`;
  if (!process.argv.includes("--check")) writeFileSync(join(ROOT, target), text);
  else if (readFileSync(join(ROOT, target), "utf8").replaceAll("\r", "") !== text) {
    console.error(`${target} is out of date. Run: node scripts/build-kernels.mjs`);
    process.exitCode = 1;
  }
}
