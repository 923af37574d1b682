/** Its count is right only if its state has survived every failover. */
export default (tick, { state }) => {
  state.count = (state.count ?? 0) + 1;
  return { tick, count: state.count, pid: process.pid };
};
