// tally.mjs
var tally_default = (_, { state }) => state.count = (state.count ?? 0) + 1;
export {
  tally_default as default
};
