/** Counts for each key, and forgets a key when told to. */
export default ({ forgets }, context) => {
  if (forgets) context.state = {};
  else context.state.count = (context.state.count ?? 0) + 1;
  return context.state.count ?? 0;
};
