# A Python program follows a torch beam through video frames. It needs only Python 3.8's standard library.
#
#   tutti run examples/python/flow.yaml
name: python
nodes:
  camera:
    use: ./torch.mjs
  spot:
    use: subprocess
    from: camera
    with:
      command: [python3, -B, brightest.py]
      options: { threshold: 200 }
  out:
    use: log-out
    from: spot
