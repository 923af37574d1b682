import { isDeepStrictEqual } from "node:util";
import { VALUES } from "./values.mjs";

export default (value, { time, params }) => ({ same: isDeepStrictEqual(value, VALUES[time / 1000 + 1]), plan: params.plan });
