// One contender in a process of its own, so that no other shapes its compiled code. Each message asks for a round.
import steps from "./steps.mjs";

let sum = 0;
const { start } = await import(`./${process.argv[2]}.mjs`);
const push = await start(steps, (value) => {
  sum += value;
});

process.on("message", (objects) => {
  sum = 0;
  const begun = performance.now();
  for (let value = 0; value < objects; value++) push(value);
  process.send({ rate: objects / ((performance.now() - begun) / 1000), sum });
});
process.on("disconnect", () => process.exit());
process.send("ready");
