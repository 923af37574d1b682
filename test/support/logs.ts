import { join } from "node:path";
import { logIn } from "../../src/connectors/logs/log-in.ts";
import { folderWith } from "./command.ts";
import { readAll } from "./connector.ts";

export const utc = (text) => Date.parse(`${text}Z`) * 1000;

/** All that `log-in` gives and says for these files. */
export const readPaths = (path, params = {}) => readAll(logIn, { path, ...params });

export const read = (content, params) => readPaths([join(folderWith({ log: content }), "log")], params);
