import { sendOnRequest } from "../traffic.mjs";

export default {
  role: "sensor",
  listen: ({ emit, ready }) => void sendOnRequest((value) => (emit(value) ? undefined : ready())),
};
