nodes:
  camera: { use: stage-camera, with: { width: 64, height: 48 }, pin: full }
  blobs: { use: color-blobs, from: camera, with: { color: "#ff0000" } }
  count:
    use: ./count.mjs
    from: blobs
    behaviors:
      all: { with: { most: 100 } }
      none: { with: { most: 0 } }
  out: { use: log-out, from: count }
