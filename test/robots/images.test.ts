import { expect, test } from "vitest";
import { pictureOf } from "../../src/connectors/ros/images.ts";
import { lacksPythonModules, python } from "../support/python.ts";

function raw(
  encoding,
  bytes,
  { width = 2, height = 1, step = bytes.length / height, is_bigendian = 0 } = {},
) {
  return pictureOf({ header: {}, height, width, encoding, is_bigendian, step, data: Uint8Array.from(bytes) });
}

const SQUARE = { width: 2, height: 2 };
const fourOf = (pixel) => Array(4).fill(pixel).flat();

test.each([
  ["rgb8", [1, 2, 3, 4, 5, 6], {}, [1, 2, 3, 4, 5, 6]],
  ["bgr8", [1, 2, 3, 4, 5, 6], {}, [3, 2, 1, 6, 5, 4]],
  ["bgra8", [1, 2, 3, 9, 4, 5, 6, 9], {}, [3, 2, 1, 6, 5, 4]],
  ["rgb16", [9, 1, 9, 2, 9, 3], { width: 1 }, [1, 2, 3]],
  ["rgb16", [1, 9, 2, 9, 3, 9], { width: 1, is_bigendian: 1 }, [1, 2, 3]],
  ["mono8", [1, 2, 9, 3, 4, 9], SQUARE, [1, 2, 3, 4]],
  ["mono8", [1, 2, 3, 4], { ...SQUARE, step: 0 }, [1, 2, 3, 4]],
  ["bayer_rggb8", [10, 20, 40, 50], SQUARE, fourOf([10, 30, 50])],
  ["bayer_gbrg8", [20, 50, 10, 40], SQUARE, fourOf([10, 30, 50])],
  // BT.601 gives red as 81, 90, 240, and white as 235, 128, 128.
  ["yuv422", [90, 81, 240, 81], {}, [254, 0, 0, 254, 0, 0]],
  ["yuv422_yuy2", [235, 128, 16, 128], {}, [255, 255, 255, 0, 0, 0]],
])("%s becomes a frame", (encoding, bytes, shape, pixels) => {
  const { data, width, height, format } = raw(encoding, bytes, shape);
  expect([...data]).toEqual(pixels);
  expect(width * height * (format === "rgb24" ? 3 : 1)).toBe(pixels.length);
});

test("depth keeps its numbers beside a gray picture", () => {
  expect(raw("16UC1", [0x13, 0x88, 0xff, 0xff], { is_bigendian: 1 })).toMatchObject({
    data: Uint8Array.of(128, 255),
    samples: Uint16Array.of(5_000, 65_535),
  });
  const samples = Float32Array.of(2.5, Number.NaN);
  expect(raw("32FC1", new Uint8Array(samples.buffer))).toMatchObject({ data: Uint8Array.of(64, 0), samples });
});

test("what is no picture is refused", async () => {
  expect(() => raw("nv99", [1, 2])).toThrow(/"nv99", is not known; set frames: false/);
  expect(() => raw("rgb8", [1, 2, 3])).toThrow(/3 bytes do not make a 2×1 rgb8/);
  expect(() => raw("mono8", [1], { width: 1e6 })).toThrow(/a side must be/);
  const compressed = (...data) => pictureOf({ header: {}, format: "h264", data });
  await expect(compressed(0, 0, 1)).rejects.toThrow(/neither JPEG nor PNG/);
  await expect(compressed(0xff, 0xd8, 1)).rejects.toThrow(/not a JPEG/);
});

test.skipIf(lacksPythonModules("PIL", "numpy"))("compressed pictures have Pillow's pixels", async () => {
  const cases = await python(new URL("write_pictures.py", import.meta.url));
  expect(cases).toHaveLength(9);
  for (const { format, data, pixels } of cases) {
    const picture = await pictureOf({ header: {}, format, data });
    expect([picture.width, picture.height]).toEqual([21, 18]);
    expect([...(picture.samples ?? picture.data)], format).toEqual(pixels);
  }
});
