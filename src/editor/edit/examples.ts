import { readdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { Example } from "../protocol.ts";
import { readContents } from "./workflow-file.ts";

/** In the order that they are offered. Each needs no module, model or data, which a page could not bring along. */
const OFFERED = ["show", "stage", "dance", "house"];

async function read(name: string): Promise<Example> {
  // The built code lies in dist, beside the examples.
  const folder = new URL(`../examples/${name}/`, import.meta.url);
  const textOf = async (file: string): Promise<string> =>
    (await readContents(fileURLToPath(new URL(file, folder)))).text;
  const text = await textOf("flow.yaml");
  const others = (await readdir(folder)).filter((file) => text.includes(`use: ./${file}`));
  const parts = await Promise.all(others.map(async (file) => [file, await textOf(file)]));
  const summary = /^(?:# .*\n)+/.exec(text)?.[0].replace(/^# /gm, "").replaceAll("\n", " ").split(". ")[0];
  return { name, summary: `${summary}.`, text, parts: Object.fromEntries(parts) };
}

export function readExamples(): Promise<Example[]> {
  return Promise.all(OFFERED.map(read));
}
