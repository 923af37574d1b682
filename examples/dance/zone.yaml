# Fades a wash up while anyone is in a part of the picture.
params:
  corners: { type: list, required: true }
  wash: { type: string, required: true }
inputs: [dancers]
output: fade
nodes:
  zone: { use: zones, from: dancers, with: { zones: { here: "${params.corners}" } } }
  level: { use: map, from: zone, with: { expression: "{ '${params.wash}': here.occupied ? 1 : 0 }" } }
  fade: { use: ramp, from: level, with: { up: 500ms, down: 3s } }
