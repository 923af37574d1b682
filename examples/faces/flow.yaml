# Finds faces with a neural model, and writes the video again with a box around each.
#
#   ONNXRUNTIME_NODE_INSTALL=skip npm install --no-save onnxruntime-node
#   sh examples/faces/get-models.sh
#   VIDEO=/path/to/movie.mp4 tutti run examples/faces/flow.yaml
name: faces

nodes:
  camera:
    use: video-in
    with:
      url: ${VIDEO}

  model:
    use: onnx
    from: camera
    thread: worker
    with: { range: [-1, 1] }
    behaviors:
      large: { with: { model: models/large.onnx }, precision: 1, delay: 14, resource: 14 }
      small: { with: { model: models/small.onnx }, precision: 0.8, delay: 6, resource: 6 }

  faces:
    use: ./faces.mjs
    from: model

  picture:
    use: overlay
    from: [camera, faces]
    window: 1ms

  film:
    use: video-out
    from: picture
    with: { url: faces.mp4 }

  log:
    use: log-out
    from: faces
