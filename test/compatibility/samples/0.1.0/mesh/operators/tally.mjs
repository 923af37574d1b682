export default (_, { state, params }) => {
  state.count = (state.count ?? 0) + 1;
  return [params.label, state.count];
};
