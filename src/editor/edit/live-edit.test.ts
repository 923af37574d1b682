import { expect, test } from "vitest";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { withLiveEdits } from "./live-edit.ts";

const flow = (params) => ({ nodes: { wave: { use: "signal", with: params } } });

test("an edit leaves alone what it did not change, though the run has another value", () => {
  const running = {
    definition: flow({ amplitude: 9, offset: 1 }),
    nodes: [{ name: "wave", use: "signal", operator: BUILT_INS.get("signal") }],
  };
  const tuned = withLiveEdits(running, flow({ amplitude: 2, offset: 1 }), flow({ amplitude: 2, offset: 5 }));
  expect(tuned).toEqual(flow({ amplitude: 9, offset: 5 }));
});
