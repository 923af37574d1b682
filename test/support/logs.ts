import { join } from "node:path";
import { logIn } from "../../src/connectors/logs/log-in.ts";
import { folderWith } from "./command.ts";
import { connectorContext } from "./connector.ts";

export const utc = (text) => Date.parse(`${text}Z`) * 1000;

/** All that `log-in` gives and says for these files. */
export async function readPaths(path, params = {}) {
  const { context, told, close } = connectorContext({ path, ...params });
  const [times, values] = [[], []];
  try {
    for await (const batch of logIn.read(context)) {
      for (const [row, value] of batch.values.entries()) {
        times.push(batch.times[row]);
        values.push(value);
      }
    }
  } finally {
    await close();
  }
  const { notes, warnings, drops } = told;
  return { times, values, notes, warnings, drops: drops.map(({ message }) => message) };
}

export const read = (content, params) => readPaths([join(folderWith({ log: content }), "log")], params);
