nodes:
  seen: { use: log-in, with: { path: seen.jsonl } }
  compass: { use: log-in, with: { path: compass.csv, value: degrees } }
  turned: { from: { seen: seen, compass: { node: compass, degrees: . } }, window: 1s, match: interpolate }
  heading: { use: pick, from: turned, with: { path: compass } }
  front: { use: ./parts/near.yaml, from: { people: seen, heading: heading }, with: { limit: 5, side: left } }
  out: { use: log-out, from: [front, front.crowded] }
