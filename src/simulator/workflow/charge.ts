import type { Params } from "../../core/params.ts";
import type { Micros } from "../../core/time.ts";
import type { Environment } from "../../engine/task/environment.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import type { SimulatedPeer } from "../peer.ts";

/** Makes each call of an operator take the simulated processor's time. */
export function chargingExecutors(
  peer: SimulatedPeer,
  cost: (node: string, params: Params, peer: SimulatedPeer) => Micros,
): Environment["createExecutor"] {
  return (setup) => {
    const { operator, name } = setup;
    const process: typeof operator.process = (value, context) => {
      peer.work(cost(name, context.params, peer));
      return operator.process(value, context);
    };
    return new LocalExecutor({ ...setup, operator: { ...operator, process } });
  };
}
