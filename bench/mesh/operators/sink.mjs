import { receive } from "../traffic.mjs";

export default { role: "actuator", process: receive };
