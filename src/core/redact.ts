import type { ParamSpecs, Params } from "./params.ts";
import { isRecord } from "./value-path.ts";

export const HIDDEN = "***";

const AFTER_SCHEME = /:\/\/\S+/g;
/** Cameras and brokers also take their logins in the query. */
const SECRET_IN_QUERY = /([?&;_](?:pass(?:word|wd|phrase)?|pwd|token|secret|(?:api)?key|auth)=)[^&;\s"']+/gi;

/** People leave `@` and `/` unescaped in passwords, so one is taken to run to the last `@`. */
function hideLogin(afterScheme: string): string {
  const user = /^:\/\/[^:/?#[]*:(?!\d{1,5}[/?#])/.exec(afterScheme)?.[0];
  const end = afterScheme.lastIndexOf("@");
  return user && end >= user.length ? user + HIDDEN + afterScheme.slice(end) : afterScheme;
}

/** Hides the password of each URL in a text, which may be a bare URL or another program's message. */
export function hidePasswords(text: string): string {
  return text.replace(AFTER_SCHEME, (rest) => hideLogin(rest).replace(SECRET_IN_QUERY, `$1${HIDDEN}`));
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
