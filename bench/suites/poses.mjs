// Each behavior of `pose`, on annotated boxes. The operator's default costs come from here.
import { mean, sized, sum } from "../measure.mjs";
import { cutClip, framesOf, openTimed, operatorNamed, tableOf } from "../people/footage.mjs";

const frames = await framesOf(cutClip(sized(40, 3)));
const truth = tableOf("truth");
const { behaviors, compare } = await operatorNamed("pose");

const rows = [];
let best;
for (const [behavior, own] of Object.entries(behaviors)) {
  const find = await openTimed("pose", own.with);
  const results = [];
  for (const [index, camera] of frames.entries())
    results.push(await find({ camera, tracks: truth[index] }, index));
  best ??= results;
  const people = results.flatMap((result) => result.people);
  rows.push([
    behavior,
    mean(results.map((result, index) => compare(best[index], result))),
    (100 * people.filter(({ joints }) => joints).length) / people.length,
    sum(find.ms) / people.length,
  ]);
}

export default {
  parts: [[["Behavior", "Agreement", "People given joints, %", "ms a person"], ...rows]],
  targets: [],
};
