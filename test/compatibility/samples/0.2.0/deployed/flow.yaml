name: show
nodes:
  tick: { use: timer, with: { every: 20ms } }
  tally: { use: ./tally.mjs, from: tick }
  out: { use: log-out, from: tally, with: { path: out/tally.jsonl } }
  once: { use: filter, from: tally, with: { expression: value == 1 } }
  look: { use: map, from: once, with: { expression: "{ wash: '#ff8800', master: 0.5 }" } }
  lights: { use: sacn-out, from: look, with: { host: 127.0.0.1, port: 25568, fixtures: { wash: { type: rgb, at: 2 } } } }
  desk: { use: panel, with: { port: "${PANEL}", token: a-token-that-guards-nothing, controls: { first: readout } } }
  shown: { use: panel-out, from: once, with: { to: desk.first } }
