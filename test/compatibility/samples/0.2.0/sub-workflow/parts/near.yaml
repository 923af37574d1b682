params:
  limit: { type: number, min: 0, max: 10, integer: true, default: 1, summary: How near counts as near. }
  side: { choices: [left, right], required: true }
  names: { type: list, of: string, default: [a] }
inputs: [people, heading]
output: held
ports: { crowded: crowd }
nodes:
  n: { use: map, from: people, with: { expression: "count(people, p => p.x < ${params.limit})" } }
  crowd: { use: filter, from: n, with: { expression: value > 1 } }
  held:
    use: map
    from: [n, heading]
    match: combine
    initial: { heading: -1 }
    with: { expression: "{ n, heading, side: '${params.side}', names: ${params.names} }" }
