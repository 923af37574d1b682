import { checkedFrame, isFrame } from "../../operators/media/values.ts";
import { openSession } from "./runtime.ts";
import { inputIn, numberTensor, type PictureSettings, pictureTensor, type View } from "./tensors.ts";

export interface Model {
  run(value: unknown, settings: PictureSettings): Promise<unknown>;
  close(): Promise<void>;
}

export async function openModel(path: string, threads: number): Promise<Model> {
  const session = await openSession(path, { threads, accelerator: "cpu" });

  async function run(value: unknown, settings: PictureSettings): Promise<unknown> {
    let view: View | undefined;
    const tensors = session.inputs.map(({ name, type, shape }) => {
      const given = inputIn(value, name, session.inputs.length);
      const picture = isFrame(given) ? pictureTensor(checkedFrame(given), shape, type, settings) : undefined;
      view ??= picture?.view;
      return picture ?? numberTensor(given, shape);
    });
    return { outputs: await session.run(tensors), ...(view && { view }) };
  }

  return { run, close: session.close };
}
