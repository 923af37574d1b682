name: people
nodes:
  found: { use: input, with: { live: false } }
  scene: { use: input, with: { live: false } }
  tracks: { use: track, from: found }
  floor: { use: track, from: found, with: { space: floor } }
  poses: { use: pose, from: scene, pin: lite, thread: main }
