import { type ReactNode, useEffect, useRef } from "react";
import { live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

export function Picture({ of }: { of: string }): ReactNode {
  const picture = useStore(live, ({ pictures }) => pictures.get(of));
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (picture) canvas.current?.getContext("2d")?.putImageData(picture, 0, 0);
  }, [picture]);
  return <canvas className="picture" ref={canvas} width={picture?.width} height={picture?.height} />;
}
