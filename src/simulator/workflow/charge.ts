import type { Micros } from "../../core/time.ts";
import type { Environment } from "../../runtime/environment.ts";
import { LocalExecutor } from "../../runtime/node/local-executor.ts";
import type { SimulatedPeer } from "../peer.ts";

/** Makes each call of an operator take the simulated processor's time. */
export function chargingExecutors(
  peer: SimulatedPeer,
  cost: (node: string) => Micros,
): Environment["createExecutor"] {
  return (setup) => {
    const { operator, name } = setup;
    const process: typeof operator.process = (value, context) => {
      peer.work(cost(name));
      return operator.process(value, context);
    };
    return new LocalExecutor({ ...setup, operator: { ...operator, process } });
  };
}
