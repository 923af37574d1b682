import { isDeepStrictEqual } from "node:util";
import { VALUES } from "./values.mjs";

export default (value, { time, params }) => {
  const wanted = VALUES[time / 1000 + 1];
  const isNear = value.data?.every((level, at) => Math.abs(level - wanted.data[at]) <= 2);
  return { is: isDeepStrictEqual(value, wanted) ? "same" : isNear ? "near" : "wrong", plan: params.plan };
};
