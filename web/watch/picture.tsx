import { type ReactNode, useEffect, useRef } from "react";
import { live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

export function Frame({ picture }: { picture: ImageData | undefined }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (picture) context?.putImageData(picture, 0, 0);
    else context?.reset();
  }, [picture]);
  return <canvas className="picture" ref={canvas} width={picture?.width} height={picture?.height} />;
}

export function Picture({ of }: { of: string }): ReactNode {
  return <Frame picture={useStore(live, ({ pictures }) => pictures.get(of))} />;
}
