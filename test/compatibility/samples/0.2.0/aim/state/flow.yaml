name: aim
nodes:
  point: { use: input, with: { live: false } }
  head: { use: aim, from: point, with: { position: [0, 0, 5] } }
