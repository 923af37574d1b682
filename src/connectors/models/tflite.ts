// Google publishes its pose models only as TensorFlow Lite, whose one runtime for Node is WebAssembly and several
// times slower than onnxruntime. So they are translated as they load. This knows only the operators of those files,
// whose hashes are checked first. The numbers are those of TensorFlow Lite's schema.fbs.
import { assert } from "../../core/errors.ts";
import { ELEMENT_TYPES, OnnxGraph } from "./onnx-writer.ts";

const OPERATORS = {
  add: 0,
  convolution: 3,
  depthwise: 4,
  dequantize: 6,
  logistic: 14,
  maxPool: 17,
  reshape: 22,
  resize: 23,
  pad: 34,
} as const;
const RELU6 = 3;
/** TensorFlow puts a picture's channels last, and ONNX puts them first. */
const CHANNELS_FIRST = [0, 3, 1, 2];
const CHANNELS_LAST = [0, 2, 3, 1];

/** A table of a FlatBuffer, whose fields are found by number. */
class Table {
  private readonly file: Buffer;
  private readonly start: number;

  constructor(file: Buffer, pointer: number) {
    this.file = file;
    this.start = pointer + file.readUInt32LE(pointer);
  }

  number(field: number, bytes: 1 | 4): number {
    const at = this.find(field);
    return at && this.file.readIntLE(at, bytes);
  }

  table(field: number): Table {
    return new Table(this.file, this.find(field));
  }

  bytes(field: number): Buffer {
    const [first, count] = this.vector(field);
    return this.file.subarray(first, first + count);
  }

  numbers(field: number): number[] {
    const [first, length] = this.vector(field);
    return Array.from({ length }, (_, index) => this.file.readInt32LE(first + 4 * index));
  }

  tables(field: number): Table[] {
    const [first, length] = this.vector(field);
    return Array.from({ length }, (_, index) => new Table(this.file, first + 4 * index));
  }

  /** 0 for a field that is absent. */
  private find(field: number): number {
    const directory = this.start - this.file.readInt32LE(this.start);
    const entry = 4 + 2 * field;
    const offset = entry < this.file.readUInt16LE(directory) ? this.file.readUInt16LE(directory + entry) : 0;
    return offset && this.start + offset;
  }

  private vector(field: number): [first: number, count: number] {
    const pointer = this.find(field);
    const at = pointer + this.file.readUInt32LE(pointer);
    const count = pointer && this.file.readUInt32LE(at);
    assert(count <= this.file.length, "a model's vector lies within its file");
    return [pointer && at + 4, count];
  }
}

/** `outputs` names those that are wanted, by their places among the model's. What only the others need is left out. */
export function tfliteToOnnx(file: Buffer, outputs: Readonly<Record<string, number>>): Uint8Array {
  const model = new Table(file, 0);
  const source = model.tables(2)[0] as Table;
  const [codes, buffers, tensors] = [model.tables(1), model.tables(4), source.tables(0)];
  const makers = new Map(source.tables(3).map((operator) => [operator.numbers(2)[0], operator]));
  const graph = new OnnxGraph();
  const shapeOf = (tensor: number): number[] => (tensors[tensor] as Table).numbers(0);
  const dataOf = (tensor: number): Buffer =>
    (buffers[(tensors[tensor] as Table).number(2, 4)] as Table).bytes(0);
  const transposed = (value: string, perm: number[]): string => graph.node("Transpose", [value], { perm });
  const integers = (list: number[]): string =>
    graph.constant("int64", [list.length], BigInt64Array.from(list, BigInt));
  const scalar = (value: number): string => graph.constant("float32", [], Float32Array.of(value));

  const picture = source.numbers(1)[0] as number;
  const values = new Map([
    [picture, transposed(graph.input("picture", "float32", shapeOf(picture)), CHANNELS_FIRST)],
  ]);

  function valueFor(tensor: number): string {
    const value = values.get(tensor) ?? translate(makers.get(tensor) as Table, shapeOf(tensor));
    values.set(tensor, value);
    return value;
  }

  function translate(operator: Table, shape: number[]): string {
    const code = (codes[operator.number(0, 4)] as Table).number(0, 1);
    const [first, second, third] = operator.numbers(1) as [number, number, number];
    const option = (field: number, bytes: 1 | 4): number => operator.table(4).number(field, bytes);
    const sliding = (): Record<string, string | number[]> => ({
      auto_pad: option(0, 1) === 0 ? "SAME_UPPER" : "VALID",
      strides: [option(2, 4), option(1, 4)],
    });
    const activated = (value: string, field: number): string =>
      option(field, 1) === RELU6 ? graph.node("Clip", [value, scalar(0), scalar(6)]) : value;
    const convolved = (weightOrder: number[], group: number): string =>
      graph.node("Conv", [valueFor(first), transposed(valueFor(second), weightOrder), valueFor(third)], {
        ...sliding(),
        group,
      });
    switch (code) {
      case OPERATORS.dequantize:
        return graph.node("Cast", [graph.constant("float16", shape, dataOf(first))], {
          to: ELEMENT_TYPES.float32,
        });
      case OPERATORS.convolution:
        return activated(convolved(CHANNELS_FIRST, 1), 3);
      case OPERATORS.depthwise:
        return activated(convolved([3, 0, 1, 2], shape[3] as number), 4);
      case OPERATORS.add:
        return activated(graph.node("Add", [valueFor(first), valueFor(second)]), 0);
      case OPERATORS.maxPool:
        return graph.node("MaxPool", [valueFor(first)], {
          ...sliding(),
          kernel_shape: [option(4, 4), option(3, 4)],
        });
      case OPERATORS.pad: {
        const pads = [0, 4].flatMap((end) =>
          CHANNELS_FIRST.map((axis) => dataOf(second).readInt32LE(8 * axis + end)),
        );
        return graph.node("Pad", [valueFor(first), integers(pads)]);
      }
      case OPERATORS.resize: {
        const sizes = integers(CHANNELS_FIRST.map((axis) => shape[axis] as number));
        return graph.node("Resize", [valueFor(first), "", "", sizes], { mode: "linear" });
      }
      case OPERATORS.reshape:
        return graph.node("Reshape", [transposed(valueFor(first), CHANNELS_LAST), integers(shape)]);
      default:
        assert(code === OPERATORS.logistic, `the pose models have no operator ${code}`);
        return graph.node("Sigmoid", [valueFor(first)]);
    }
  }

  for (const [name, place] of Object.entries(outputs)) {
    const tensor = source.numbers(2)[place] as number;
    const [value, shape] = [valueFor(tensor), shapeOf(tensor)];
    graph.output(name, shape.length === 4 ? transposed(value, CHANNELS_LAST) : value, "float32", shape);
  }
  return graph.toBytes();
}
