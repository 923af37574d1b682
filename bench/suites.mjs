// Each suite in bench/suites/, with the seconds that it takes on two cores. It has a region in docs/performance.md.

/** These measure real time, so each has the machine to itself. */
export const TIMED = {
  chain: 15,
  start: 10,
  fusion: 30,
  logs: 50,
  osc: 35,
  show: 50,
  editor: 85,
  planner: 35,
  "planner-highs": 40,
  "planner-paper": 25,
  placement: 55,
  stage: 45,
  pipeline: 55,
  behaviors: 30,
  pixels: 50,
  people: 75,
  poses: 20,
  "people-live": 140,
  "mesh-hop": 75,
  "mesh-failover": 95,
  "mesh-promise": 50,
  "mesh-state": 95,
  "mesh-idle": 40,
  "mesh-spread": 45,
  parallel: 45,
  "adapt-mesh": 40,
  "adapt-join": 58,
  "adapt-profile": 50,
  adapt: 650,
};

/** These run in virtual time, and so all at once. Their seconds are for sharing the cores in that way. */
export const SIMULATED = { "mesh-seeds": 1_100, "mesh-routing": 40, "mesh-scale": 200, dans: 130 };
