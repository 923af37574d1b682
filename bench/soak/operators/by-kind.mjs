/** Gives MQTT readings the ports of the example's house. */
export default {
  ports: () => ({ motion: "record", light: "record", temperature: "record" }),
  process({ payload }, { emit }) {
    emit(payload, payload.kind);
  },
};
