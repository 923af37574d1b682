/** Numbers its objects, so that its results are right only if its state has survived. */
export default (press, { state }) => {
  state.count = (state.count ?? 0) + 1;
  return { count: state.count, press };
};
