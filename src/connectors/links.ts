import type { Operator } from "../core/operator.ts";
import { httpIn, httpOut } from "./http/operators.ts";
import { schedule } from "./schedule/operator.ts";
import { serialIn, serialOut } from "./serial/operators.ts";
import { tcpIn, tcpOut, udpIn, udpOut } from "./sockets/operators.ts";

export const linkConnectors: readonly Operator[] = [
  httpIn,
  httpOut,
  serialIn,
  serialOut,
  tcpIn,
  tcpOut,
  udpIn,
  udpOut,
  schedule,
];
