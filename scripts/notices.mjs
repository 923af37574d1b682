import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Most of libp2p's packages name the MIT licence, and have no copy of it. */
const MIT_TERMS = `The MIT licence, for the packages above that name it and do not give its text

Copyright (c) the authors of each package

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.`;

function noticeOf(folder) {
  const { name, version, license, homepage } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^licen[cs]e/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  const text = texts.join("\n\n") || `The package has no licence file. ${homepage ?? ""}`;
  return `${name} ${version} (${license})\n\n${text}`.trim();
}

/** The licences of the packages that the build copies into its bundles ask that their text goes along. */
export function writeNotices(bundledFiles, path) {
  const folders = new Set([...bundledFiles].flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const notices = [...[...folders].sort().map(noticeOf), MIT_TERMS];
  writeFileSync(path, `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
