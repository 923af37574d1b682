name: journal
nodes:
  visit: { use: input, key: door }
  visits: { use: ./visits.mjs, from: visit }
