import { closeSync, openSync, writeSync } from "node:fs";

/** Writes down each object that reaches it, with the edition of the workflow and the time of arrival. */
export default {
  role: "actuator",
  params: {
    path: { type: "path", required: true, summary: "The file to add to." },
    edition: { type: "number", required: true, summary: "Counts the workflow's deployments." },
    values: { type: "boolean", default: true, summary: "Whether to write the values too." },
  },
  access: ({ path }) => [`write:${path}`],
  open: ({ params }) => openSync(params.path, "a"),
  close: (file) => closeSync(file),
  process(value, { resource, params: { edition, values }, time, key }) {
    const row = { edition, time, key, arrivedMs: Date.now(), value: values ? value : undefined };
    writeSync(resource, `${JSON.stringify(row)}\n`);
  },
};
