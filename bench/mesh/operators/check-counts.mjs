/** Holds each count against the round that it is in, and sums up every 100 of them. */
export default {
  params: { keys: { type: "number", summary: "How many there are." } },
  open: () => ({ seen: 0, wrong: 0 }),
  process(count, { params: { keys }, resource }) {
    if (count !== Math.floor(resource.seen++ / keys) + 1) resource.wrong++;
    if (resource.seen % 100 === 0) return { ...resource };
  },
};
