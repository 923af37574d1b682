export default (_, { state }) => (state.count = (state.count ?? 0) + 1);
