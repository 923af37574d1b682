// Writes the few messages of onnx.proto that a plain graph needs. The numbers are its fields'.

export const ELEMENT_TYPES = { float32: 1, int64: 7, float16: 10 } as const;
type ElementType = keyof typeof ELEMENT_TYPES;
type Attribute = number | string | readonly number[];

const [IR_VERSION, OPSET] = [8, 13];
const [INT, STRING, INTS] = [2, 3, 7];

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** Takes a whole number that is not negative, text, or bytes. */
function field(number: number, value: number | string | Uint8Array): Buffer {
  if (typeof value === "number") return Buffer.from([...varint(number * 8), ...varint(value)]);
  const bytes = typeof value === "string" ? Buffer.from(value) : value;
  return Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);
}

function message(number: number, fields: readonly Buffer[]): Buffer {
  return field(number, Buffer.concat(fields));
}

function attributeFields(value: Attribute): Buffer[] {
  if (typeof value === "number") return [field(3, value), field(20, INT)];
  if (typeof value === "string") return [field(4, value), field(20, STRING)];
  return [...value.map((item) => field(8, item)), field(20, INTS)];
}

function valueInfo(name: string, type: ElementType, shape: readonly number[]): Buffer[] {
  const sides = shape.map((side) => message(1, [field(1, side)]));
  return [field(1, name), message(2, [message(1, [field(1, ELEMENT_TYPES[type]), message(2, sides)])])];
}

/** Each method that makes a value gives its name. */
export class OnnxGraph {
  private readonly fields: Buffer[] = [field(2, "graph")];

  input(name: string, type: ElementType, shape: readonly number[]): string {
    this.fields.push(message(11, valueInfo(name, type, shape)));
    return name;
  }

  output(name: string, from: string, type: ElementType, shape: readonly number[]): void {
    this.fields.push(message(1, [field(1, from), field(2, name), field(4, "Identity")]));
    this.fields.push(message(12, valueInfo(name, type, shape)));
  }

  constant(type: ElementType, shape: readonly number[], data: ArrayBufferView): string {
    const name = `v${this.fields.length}`;
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    const sides = shape.map((side) => field(1, side));
    this.fields.push(message(5, [...sides, field(2, ELEMENT_TYPES[type]), field(8, name), field(9, bytes)]));
    return name;
  }

  node(
    operator: string,
    inputs: readonly string[],
    attributes: Readonly<Record<string, Attribute>> = {},
  ): string {
    const name = `v${this.fields.length}`;
    this.fields.push(
      message(1, [
        ...inputs.map((input) => field(1, input)),
        field(2, name),
        field(4, operator),
        ...Object.entries(attributes).map(([key, value]) =>
          message(5, [field(1, key), ...attributeFields(value)]),
        ),
      ]),
    );
    return name;
  }

  toBytes(): Uint8Array {
    return Buffer.concat([field(1, IR_VERSION), message(8, [field(2, OPSET)]), message(7, this.fields)]);
  }
}
