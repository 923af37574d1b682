import {
  createContext,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  useContext,
  useRef,
} from "react";
import { BACKDROP_PICTURE } from "../../src/editor/protocol.ts";
import type { Point } from "../document/outline.ts";
import { live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Frame } from "../watch/picture.tsx";

const WIDTH = 1_000;
const USUAL_ASPECT = 16 / 9;
const KEY_STEP = 0.002;
const ARROWS: Readonly<Record<string, Point>> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const Height = createContext(WIDTH);

/** In fractions of the frame. */
function placeOf({ clientX, clientY }: PointerEvent, sheet: Element): Point {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  const within = (share: number): number => Math.min(1, Math.max(0, share));
  return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
}

/** The live picture, to draw on in fractions of the frame. */
export function Sheet({
  onClick,
  children,
}: {
  onClick(place: Point): void;
  children: ReactNode;
}): ReactNode {
  const picture = useStore(live, ({ pictures }) => pictures.get(BACKDROP_PICTURE));
  const aspect = picture ? picture.width / picture.height : USUAL_ASPECT;
  return (
    <div className="sheet" style={{ aspectRatio: aspect, maxWidth: `${72 * aspect}vh` }}>
      <Frame picture={picture} />
      <svg
        viewBox={`0 0 ${WIDTH} ${WIDTH / aspect}`}
        aria-label="The picture"
        onPointerDown={(event) => event.button === 0 && onClick(placeOf(event, event.currentTarget))}
      >
        <Height value={WIDTH / aspect}>{children}</Height>
      </svg>
    </div>
  );
}

/** Points that lie behind the camera are left out. */
export function Path({
  points,
  className,
  isClosed,
}: {
  points: readonly (Point | undefined)[];
  className: string;
  isClosed?: boolean;
}): ReactNode {
  const height = useContext(Height);
  const list = points.flatMap((point) => (point ? `${point.x * WIDTH},${point.y * height}` : [])).join(" ");
  return isClosed ? (
    <polygon className={className} points={list} />
  ) : (
    <polyline className={className} points={list} />
  );
}

export function Label({ at, children }: { at: Point; children: ReactNode }): ReactNode {
  return (
    <text x={at.x * WIDTH + 12} y={Math.max(18, at.y * useContext(Height) - 12)}>
      {children}
    </text>
  );
}

export function Dot({ at }: { at: Point }): ReactNode {
  return <circle className="position" cx={at.x * WIDTH} cy={at.y * useContext(Height)} r={6} />;
}

interface HandleProps {
  readonly label: string;
  readonly at: Point;
  /** Called all through a drag, and last with `isDone`. */
  onMove(place: Point, isDone: boolean): void;
}

export function Handle({ label, at, onMove }: HandleProps): ReactNode {
  const draggedTo = useRef<Point>(undefined);
  const grab = (event: PointerEvent<SVGCircleElement>): void => {
    event.stopPropagation();
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  const follow = (event: PointerEvent<SVGCircleElement>): void => {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    draggedTo.current = placeOf(event, event.currentTarget.ownerSVGElement as Element);
    onMove(draggedTo.current, false);
  };
  const drop = (): void => {
    if (draggedTo.current) onMove(draggedTo.current, true);
    draggedTo.current = undefined;
  };
  const nudge = (event: KeyboardEvent): void => {
    const way = ARROWS[event.key];
    if (!way) return;
    event.preventDefault();
    onMove({ x: at.x + way.x * KEY_STEP, y: at.y + way.y * KEY_STEP }, true);
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a picture can hold no button.
    <circle
      className="handle"
      role="button"
      tabIndex={0}
      aria-label={label}
      cx={at.x * WIDTH}
      cy={at.y * useContext(Height)}
      r={9}
      onPointerDown={grab}
      onPointerMove={follow}
      onLostPointerCapture={drop}
      onKeyDown={nudge}
    />
  );
}
