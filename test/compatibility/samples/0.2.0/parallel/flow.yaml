version: 1
nodes:
  tick: { use: timer, with: { every: 10ms, count: 24, live: false } }
  reading: { use: map, from: tick, key: room, with: { expression: "{ room: value % 5, level: value }" } }
  mean: { use: aggregate, from: reading, with: { path: level, window: 100ms }, parallel: 3 }
  out: { use: log-out, from: mean }
