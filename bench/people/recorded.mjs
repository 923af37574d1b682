// Prints the score and the time of one behavior of `people`, on every frame.
import { median } from "../measure.mjs";
import { framesOf, openTimed, score } from "./footage.mjs";

const { clip, params } = JSON.parse(process.argv[2]);
const [find, follow] = [await openTimed("people", params), await openTimed("track", {})];
const tracked = [];
for (const [index, frame] of (await framesOf(clip)).entries())
  tracked.push((await follow(await find(frame, index), index)).tracks);
console.log(JSON.stringify({ ...score(tracked), ms: median(find.ms) }));
