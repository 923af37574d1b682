/** True at an object, and false 300 ms after the last, which comes only if its timer has survived. */
export default {
  process(_, { state, time, setTimer, emit }) {
    setTimer(time + 300_000);
    if (!state.isOn) emit(true);
    state.isOn = true;
  },
  onTimer({ state }) {
    state.isOn = false;
    return false;
  },
};
