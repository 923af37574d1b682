import type { Box } from "../../operators/media/positions/points.ts";

/** Neighbours share this much of a tile's width and height, so that a person at a seam is whole in one. */
const [SHARED_WIDTH, SHARED_HEIGHT] = [0.2, 0.35];
/** A box this near to a tile's edge, as a share of the tile, may go on beyond it. */
const EDGE = 0.015;

function sideOfTile(count: number, shared: number): number {
  return 1 / (count - (count - 1) * shared);
}

/** Covers a frame of these proportions with at most `most` overlapping parts, or with none if one would do. */
export function tilesOf(aspect: number, most: number): Box[] {
  const columns = Math.max(1, Math.min(Math.floor(most), Math.round(Math.sqrt(Math.floor(most) * aspect))));
  const rows = Math.floor(most / columns);
  if (columns * rows < 2) return [];
  const [width, height] = [sideOfTile(columns, SHARED_WIDTH), sideOfTile(rows, SHARED_HEIGHT)];
  return Array.from({ length: columns * rows }, (_, index) => ({
    left: (index % columns) * width * (1 - SHARED_WIDTH),
    top: Math.floor(index / columns) * height * (1 - SHARED_HEIGHT),
    width,
    height,
  }));
}

/** Whether the box reaches an edge of the tile that is not an edge of the frame. */
export function isCutOff(box: Box, tile: Box): boolean {
  const reaches = (start: number, size: number, tileStart: number, tileSize: number): boolean => {
    const [margin, tileEnd] = [EDGE * tileSize, tileStart + tileSize];
    return (
      (tileStart > margin && start < tileStart + margin) ||
      (tileEnd < 1 - margin && start + size > tileEnd - margin)
    );
  };
  return (
    reaches(box.left, box.width, tile.left, tile.width) || reaches(box.top, box.height, tile.top, tile.height)
  );
}
