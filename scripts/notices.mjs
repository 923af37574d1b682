import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`.trim();
}

/** The licences of the packages that the build copies into its bundles ask that their text goes along. */
export function writeNotices(bundledFiles, path) {
  const folders = new Set([...bundledFiles].flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  writeFileSync(
    path,
    `${[...folders]
      .sort()
      .map(noticeOf)
      .join(`\n\n${"-".repeat(80)}\n\n`)}\n`,
  );
}
