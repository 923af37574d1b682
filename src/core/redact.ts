import type { ParamSpecs, Params } from "./params.ts";
import { isRecord } from "./value-path.ts";

export const HIDDEN = "***";

const AFTER_SCHEME = /:\/\/\S+/g;
/** Cameras take their logins in the query, under names of every kind, so no value in one is shown. */
const VALUE_IN_QUERY = /=[^&\s"']+/g;
/** Some take them in the path. */
const SECRET_IN_PATH = /([&;_](?:pass(?:word|wd|phrase)?|pwd|token|secret|(?:api)?key|auth)=)[^&;?\s"']+/gi;

/** People leave `@` and `/` unescaped in passwords, so one is taken to run to the last `@`. */
function hideLogin(afterScheme: string): string {
  const user = /^:\/\/[^:/?#[]*:(?!\d{1,5}[/?#])/.exec(afterScheme)?.[0];
  const end = afterScheme.lastIndexOf("@");
  return user && end >= user.length ? user + HIDDEN + afterScheme.slice(end) : afterScheme;
}

function hideValues(afterScheme: string): string {
  const queryAt = afterScheme.includes("?") ? afterScheme.indexOf("?") : afterScheme.length;
  const path = afterScheme.slice(0, queryAt).replace(SECRET_IN_PATH, `$1${HIDDEN}`);
  return path + afterScheme.slice(queryAt).replace(VALUE_IN_QUERY, `=${HIDDEN}`);
}

/** Hides the password and the query's values of each URL in a text, which may be another program's message. */
export function hidePasswords(text: string): string {
  return text.replace(AFTER_SCHEME, (rest) => hideValues(hideLogin(rest)));
}

function hidePasswordsWithin(value: unknown): unknown {
  if (typeof value === "string") return hidePasswords(value);
  if (Array.isArray(value)) return value.map(hidePasswordsWithin);
  return isRecord(value) ? redactParams(value) : value;
}

/** Parameters fit to show: `secret` ones are hidden whole, and passwords in URLs wherever they stand. */
export function redactParams(params: Params, specs: ParamSpecs = {}): Params {
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => [
      name,
      specs[name]?.secret && value !== undefined ? HIDDEN : hidePasswordsWithin(value),
    ]),
  );
}
