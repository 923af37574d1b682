import { type ReactNode, useState } from "react";
import type { OutlineNode, Point } from "../document/outline.ts";
import { edit } from "../document/yaml-edit.ts";
import { TextBox } from "../edit/text-box.tsx";
import { figure } from "../format.ts";
import { IconButton } from "../shell/parts.tsx";
import { complain } from "../state/act.ts";
import { change, setAt } from "../state/draft.ts";
import { type Mapping, mappingOf, marksOf, type Pair, pairOf, pointOf } from "./geometry.ts";
import { Handle, Label, Path, Sheet } from "./sheet.tsx";

/** Round steps over the marks' part of the floor. Where they lie along the real floor's lines, the marks are right. */
function gridOver(
  floor: readonly Pair[],
  { toPicture }: Mapping,
): { step: number; lines: (Point | undefined)[][] } {
  const extentOf = (axis: 0 | 1): Pair => [
    Math.min(...floor.map((mark) => mark[axis])),
    Math.max(...floor.map((mark) => mark[axis])),
  ];
  const [[left, right], [near, far]] = [extentOf(0), extentOf(1)];
  const step = 10 ** Math.floor(Math.log10(Math.max(right - left, far - near) / 2));
  const steps = (from: number, to: number): number[] =>
    Array.from(
      { length: Math.floor(to / step) - Math.ceil(from / step) + 1 },
      (_, index) => (Math.ceil(from / step) + index) * step,
    );
  const lines = [
    ...steps(left, right).map((x) => [
      { x, y: near },
      { x, y: far },
    ]),
    ...steps(near, far).map((y) => [
      { x: left, y },
      { x: right, y },
    ]),
  ];
  return { step, lines: lines.map((ends) => ends.map(toPicture)) };
}

export function Calibration({ node, children }: { node: OutlineNode; children: ReactNode }): ReactNode {
  const [dragged, setDragged] = useState<Pair[]>();
  const marks = marksOf(node);
  if (!marks) return <p className="hint">Each mark must be two plain numbers before it can be drawn.</p>;
  const picture = dragged ?? marks.picture;
  const floor = picture.map((_, index): Pair => marks.floor[index] ?? [0, 0]);
  const mapping = mappingOf({ picture, floor });
  const grid = mapping && gridOver(floor, mapping);
  const path = ["nodes", node.name, "with"];
  const write = (inPicture: readonly Pair[], onFloor: readonly Pair[]): boolean =>
    change((text) => edit(edit(text, [[...path, "picture"], inPicture]), [[...path, "floor"], onFloor]));
  const add = (place: Point): boolean =>
    write([...picture, pairOf(place)], [...floor, pairOf(mapping?.toFloor(place) ?? { x: 0, y: 0 })]);
  const move = (index: number, place: Point, isDone: boolean): void => {
    const moved = marks.picture.with(index, pairOf(place));
    setDragged(isDone ? undefined : moved);
    if (isDone) setAt([...path, "picture"], moved);
  };
  const measure = (index: number, axis: 0 | 1, typed: string): void => {
    const number = typed.trim() === "" ? Number.NaN : Number(typed);
    if (!Number.isFinite(number)) complain(`"${typed}" is not a number. Write one like 2.5.`);
    else
      setAt(
        [...path, "floor"],
        floor.map((mark, each) => (each === index ? mark.with(axis, number) : mark)),
      );
  };
  const missOf = (index: number): string => {
    const [landed, [x, y]] = [mapping?.toFloor(pointOf(picture[index] as Pair)), floor[index] as Pair];
    return landed && picture.length > 4
      ? figure(Number(Math.hypot(landed.x - x, landed.y - y).toFixed(3)))
      : "–";
  };
  return (
    <>
      <Sheet onClick={add}>
        {grid?.lines.map((points, index) => (
          <Path key={index} className="floor-line" points={points} />
        ))}
        {children}
        {picture.map((mark, index) => (
          <g key={index}>
            <Label at={pointOf(mark)}>{index + 1}</Label>
            <Handle
              label={`Mark ${index + 1}`}
              at={pointOf(mark)}
              onMove={(place, isDone) => move(index, place, isDone)}
            />
          </g>
        ))}
      </Sheet>
      <div className="beside">
        <p className="hint">
          Drag each mark onto a spot of the floor that you have measured, and type where that is. Click to add
          a mark. {grid ? `The grid has a line every ${grid.step}.` : "A grid shows once four marks fit."}
          {picture.length === 4 && " Four marks always fit, so add more to see how far off each is."}
        </p>
        <table>
          <thead>
            <tr>
              {["Mark", "Floor x", "Floor y", "Off by", ""].map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {floor.map((mark, index) => (
              <tr key={index}>
                <th>{index + 1}</th>
                {([0, 1] as const).map((axis) => (
                  <td key={axis}>
                    <TextBox
                      label={`Floor ${"xy"[axis]} of mark ${index + 1}`}
                      value={String(mark[axis])}
                      onCommit={(typed) => measure(index, axis, typed)}
                    />
                  </td>
                ))}
                <td className="count">{missOf(index)}</td>
                <td>
                  <IconButton
                    icon="close"
                    label={`Remove mark ${index + 1}`}
                    onClick={() => write(picture.toSpliced(index, 1), floor.toSpliced(index, 1))}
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
