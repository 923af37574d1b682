name: show
nodes:
  tick: { use: timer, with: { every: 20ms } }
  tally:
    use: ./operators/tally.mjs
    from: tick
    behaviors:
      coarse: { with: { label: coarse }, precision: 0.5 }
      fine: { with: { label: fine }, precision: 0.9, delay: { perInput: 0.001, fixed: 1 } }
  out: { use: log-out, from: tally, with: { path: out/tally.jsonl } }
