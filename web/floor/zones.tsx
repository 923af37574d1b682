import { type ReactNode, useState } from "react";
import { ownMember } from "../../src/core/value-path.ts";
import { type OutlineNode, type Point, recordOf } from "../document/outline.ts";
import { IconButton } from "../shell/parts.tsx";
import { complain } from "../state/act.ts";
import { setAt } from "../state/draft.ts";
import { editor, live, runNameOf } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { type Mapping, type Pair, pairOf, pairsIn, pointOf, rounded } from "./geometry.ts";
import { Handle, Label, Path, Sheet } from "./sheet.tsx";

const CIRCLE_STEPS = 48;

/** A zone on the floor: its edge, and the points by which it can be changed. */
interface Shape {
  readonly edge: readonly Point[];
  readonly handles: readonly Point[];
  /** The zone as it is written, with one handle moved. */
  moved(handle: number, to: Point): unknown;
}

function shapeOf(written: unknown): Shape | undefined {
  const corners = pairsIn(written);
  if (corners && corners.length >= 2) {
    const [[left, top], [right, bottom]] = corners as [Pair, Pair];
    const edge: Pair[] =
      corners.length > 2
        ? corners
        : [
            [left, top],
            [right, top],
            [right, bottom],
            [left, bottom],
          ];
    return {
      edge: edge.map(pointOf),
      handles: corners.map(pointOf),
      moved: (handle, to) => corners.with(handle, pairOf(to)),
    };
  }
  const { x, y, radius } = recordOf(written) as Record<string, number | undefined>;
  if (typeof x !== "number" || typeof y !== "number" || typeof radius !== "number") return undefined;
  const turns = Array.from({ length: CIRCLE_STEPS }, (_, step) => (2 * Math.PI * step) / CIRCLE_STEPS);
  return {
    edge: turns.map((turn) => ({ x: x + radius * Math.cos(turn), y: y + radius * Math.sin(turn) })),
    handles: [
      { x, y },
      { x: x + radius, y },
    ],
    moved: (handle, to) =>
      handle === 0
        ? { x: rounded(to.x), y: rounded(to.y), radius }
        : { x, y, radius: rounded(Math.hypot(to.x - x, to.y - y)) },
  };
}

export function Zones({
  node,
  mapping,
  children,
}: {
  node: OutlineNode;
  mapping: Mapping;
  children: ReactNode;
}): ReactNode {
  const { toFloor, toPicture } = mapping;
  const [dragged, setDragged] = useState<Record<string, unknown>>();
  const [corners, setCorners] = useState<readonly Point[]>([]);
  const [typed, setTyped] = useState("");
  const summary = useStore(live, ({ peeks }) => peeks.get(runNameOf(editor.state, node.name)));
  const zones = Object.entries({ ...recordOf(recordOf(node.written.with).zones), ...dragged });
  const path = ["nodes", node.name, "with", "zones"];
  const countIn = (zone: string): unknown => ownMember(ownMember(summary, zone), "count");
  const isTaken = (name: string): boolean => zones.some(([other]) => other === name);
  const freeName = Array.from({ length: zones.length + 1 }, (_, index) => `zone${index + 1}`).find(
    (name) => !isTaken(name),
  );
  const addCorner = (place: Point): void => {
    const corner = toFloor(place);
    if (corner) setCorners([...corners, corner]);
    else complain("That lies above the horizon, and so not on the floor.");
  };
  const finish = (): void => {
    const name = typed.trim() || String(freeName);
    if (isTaken(name)) {
      complain(`There is a zone "${name}" already.`);
      return;
    }
    setAt([...path, name], corners.map(pairOf));
    setCorners([]);
    setTyped("");
  };
  const move = (name: string, shape: Shape, handle: number, place: Point, isDone: boolean): void => {
    const to = toFloor(place);
    setDragged((last) => (isDone ? undefined : to ? { [name]: shape.moved(handle, to) } : last));
    if (isDone && to) setAt([...path, name], shape.moved(handle, to));
  };
  return (
    <>
      <Sheet onClick={addCorner}>
        {zones.map(([name, written]) => {
          const shape = shapeOf(written);
          const places = shape?.handles.map(toPicture) ?? [];
          return (
            shape && (
              <g key={name}>
                <Path
                  className={countIn(name) ? "zone occupied" : "zone"}
                  points={shape.edge.map(toPicture)}
                  isClosed
                />
                {places[0] && <Label at={places[0]}>{name}</Label>}
                {places.map(
                  (at, handle) =>
                    at && (
                      <Handle
                        key={handle}
                        label={`Point ${handle + 1} of ${name}`}
                        at={at}
                        onMove={(place, isDone) => move(name, shape, handle, place, isDone)}
                      />
                    ),
                )}
              </g>
            )
          );
        })}
        {/* A lone corner is a line of no length, which shows by its round ends. */}
        <Path className="zone begun" points={[...corners, ...corners.slice(0, 1)].map(toPicture)} />
        {children}
      </Sheet>
      <div className="beside">
        <p className="hint">
          Drag a point to change a zone. For a new one, click its corners in order, or two corners of a
          rectangle.
        </p>
        {corners.length > 0 && (
          <form className="row" action={finish}>
            <input
              type="text"
              aria-label="The new zone's name"
              placeholder={freeName}
              value={typed}
              onChange={({ target }) => setTyped(target.value)}
            />
            <button type="submit" className="primary" disabled={corners.length < 2}>
              Add zone
            </button>
            <IconButton
              icon="undo"
              label="Take back the last corner"
              onClick={() => setCorners(corners.slice(0, -1))}
            />
          </form>
        )}
        <table>
          <tbody>
            {zones.map(([name, written]) => (
              <tr key={name}>
                <th>{name}</th>
                <td className="hint">
                  {!shapeOf(written)
                    ? "cannot be drawn"
                    : typeof countIn(name) === "number" && `${countIn(name)} inside`}
                </td>
                <td>
                  <IconButton
                    icon="close"
                    label={`Remove ${name}`}
                    onClick={() => setAt([...path, name], undefined)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
