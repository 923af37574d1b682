// Speaks version 1 of the framing. It writes down what it hears, and sends each value back.
import { appendFileSync } from "node:fs";

const answer = (header, raw = "") => process.stdout.write(Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), Buffer.from(raw)]));
let held = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  held = Buffer.concat([held, chunk]);
  for (let end = held.indexOf(10); end >= 0; end = held.indexOf(10)) {
    const { id, ...heard } = JSON.parse(held.subarray(0, end));
    const { tutti, options, value, time, bytes } = heard;
    if (held.length < end + 1 + bytes) break;
    const raw = held.subarray(end + 1, end + 1 + bytes);
    held = held.subarray(end + 1 + bytes);
    appendFileSync("heard.jsonl", `${JSON.stringify({ ...heard, raw: raw.toString("hex") })}\n`);
    if (tutti) answer({ tutti: options.version });
    else if (value === "aside") answer({ id, error: "It is no sample." });
    else answer(time % 2000 ? { id, value, bytes } : { id, values: [value], bytes }, raw);
  }
}
