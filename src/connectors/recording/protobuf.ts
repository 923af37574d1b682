import {
  create,
  createFileRegistry,
  type DescMessage,
  fromBinary,
  type MessageInitShape,
  toBinary,
} from "@bufbuild/protobuf";
import {
  FieldDescriptorProto_Label,
  type FileDescriptorProtoSchema,
  FileDescriptorSetSchema,
  FieldDescriptorProto_Type as Type,
} from "@bufbuild/protobuf/wkt";

type Fields = Readonly<Record<string, readonly [number: number, type: Type]>>;
type ProtoFile = MessageInitShape<typeof FileDescriptorProtoSchema>;

const TIMESTAMP_FILE = "google/protobuf/timestamp.proto";

function fileOf(path: string, typeName: string, fields: Fields, dependency: string[]): ProtoFile {
  const dot = typeName.lastIndexOf(".");
  const field = Object.entries(fields).map(([name, [number, type]]) => ({
    name,
    number,
    type,
    label: FieldDescriptorProto_Label.OPTIONAL,
    typeName: type === Type.MESSAGE ? ".google.protobuf.Timestamp" : undefined,
  }));
  const messageType = [{ name: typeName.slice(dot + 1), field }];
  return { name: path, package: typeName.slice(0, dot), syntax: "proto3", dependency, messageType };
}

/** A flat Protobuf message whose first field is a timestamp. `Members` has the fields' names in camel case. */
export class ProtobufType<Members> {
  readonly name: string;
  /** A `FileDescriptorSet`, as MCAP wants it. */
  readonly schema: Uint8Array;
  private readonly descriptor: DescMessage;

  constructor(name: string, fields: Fields) {
    const timestamp: Fields = { seconds: [1, Type.INT64], nanos: [2, Type.INT32] };
    const all: Fields = { timestamp: [1, Type.MESSAGE], ...fields };
    const files = create(FileDescriptorSetSchema, {
      file: [
        fileOf(TIMESTAMP_FILE, "google.protobuf.Timestamp", timestamp, []),
        fileOf(`${name.replace(".", "/")}.proto`, name, all, [TIMESTAMP_FILE]),
      ],
    });
    this.name = name;
    this.schema = toBinary(FileDescriptorSetSchema, files);
    this.descriptor = createFileRegistry(files).getMessage(name) as DescMessage;
  }

  encode(micros: number, members: Partial<Members>): Uint8Array {
    const time = Math.max(0, micros);
    const timestamp = { seconds: BigInt(Math.floor(time / 1e6)), nanos: (time % 1e6) * 1e3 };
    return toBinary(this.descriptor, create(this.descriptor, { timestamp, ...members }));
  }

  decode(bytes: Uint8Array): Members {
    return fromBinary(this.descriptor, bytes) as Members;
  }
}
