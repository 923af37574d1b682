version: 1
goal: { minimize: delay }
nodes:
  button: { use: mqtt-in, with: { topic: stage/go }, standby: false }
  pose: { use: input }
  seen:
    from: { button: button, pose: { node: pose, radians: [yaw, "joints.*"], quaternions: orientation } }
    window: 1d
    match: interpolate
  described: { use: map, from: seen, with: { expression: value }, deadline: 2min }
  pyro: { use: osc-out, from: button, with: { port: 9000 }, delivery: at-most-once }
  lamp: { use: osc-out, from: described, with: { port: 9001 }, delivery: at-least-once }
