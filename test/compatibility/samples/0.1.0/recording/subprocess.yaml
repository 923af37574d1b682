nodes:
  sensor: { use: ./sensor.mjs }
  echo:
    use: subprocess
    from: [sensor, sensor.side]
    with: { command: ["${NODE}", echo.mjs], options: { version: 1 }, timeout: 1min }
  compared: { use: ./compare.mjs, from: echo }
  out: { use: log-out, from: compared }
