import type { McapTypes } from "@mcap/core";
import type { Encoded } from "./encode.ts";
import { CHANNEL_KEYS, RECORDING_VERSION } from "./format.ts";
import { type JsonSchema, narrowed, schemaOf } from "./json-schema.ts";

/** After so many schemas a topic gets one that describes no member, so that channels do not run out. */
const MOST_SCHEMAS = 8;
const ANY_RECORD: JsonSchema = { type: "object", properties: {} };

interface Current {
  readonly id: number;
  readonly jsonSchema: JsonSchema | undefined;
  readonly revision: number;
}

/** Gives each message a channel whose schema it fits. */
export class ChannelTable {
  readonly schemas: McapTypes.Schema[] = [];
  readonly channels: McapTypes.Channel[] = [];
  private readonly current = new Map<string, Current>();
  private readonly onNew: (schema: McapTypes.Schema, channel: McapTypes.Channel) => void;

  constructor(onNew: ChannelTable["onNew"]) {
    this.onNew = onNew;
  }

  idFor(topic: string, message: Encoded): number {
    const key = `${message.form} ${topic}`;
    const known = this.current.get(key);
    let jsonSchema: JsonSchema | undefined;
    if ("json" in message)
      jsonSchema = known?.jsonSchema ? narrowed(known.jsonSchema, message.json) : schemaOf(message.json);
    if (known && known.jsonSchema === jsonSchema) return known.id;

    const revision = (known?.revision ?? 0) + 1;
    if (revision >= MOST_SCHEMAS) jsonSchema = ANY_RECORD;
    const id = this.channels.length;
    const described =
      "type" in message
        ? { name: message.type.name, encoding: "protobuf", data: message.type.schema }
        : { name: `tutti.${topic}`, encoding: "jsonschema", data: Buffer.from(JSON.stringify(jsonSchema)) };
    const schema = { id: id + 1, ...described };
    const metadata = new Map<string, string>([
      [CHANNEL_KEYS.version, RECORDING_VERSION],
      [CHANNEL_KEYS.form, message.form],
    ]);
    const messageEncoding = "type" in message ? "protobuf" : "json";
    const channel = { id, schemaId: schema.id, topic, messageEncoding, metadata };
    this.schemas.push(schema);
    this.channels.push(channel);
    this.current.set(key, { id, jsonSchema, revision });
    this.onNew(schema, channel);
    return id;
  }
}
