"""Native OpenCV's ways to do each pixel job, on one thread, into buffers that it has already.

Reads a request from each line of standard input, and answers with a line of JSON:
  { job, file, width, height, settings }   sets a job up on a file of RGB frames, and lists its ways
  { way, passes }                          gives the processor's milliseconds for a frame
  { way, show }                            gives the last frame's result, or writes it to the file `show`
"""
import json
import sys
import time
from functools import partial

import cv2
import numpy

cv2.setNumThreads(1)
cv2.ocl.setUseOpenCL(False)


def by_contours(mask, least):
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    moments = [cv2.moments(contour) for contour in contours if len(contour) > 3 and cv2.contourArea(contour) >= least]
    return [(each["m10"] / each["m00"], each["m01"] / each["m00"]) for each in moments]


def by_components(mask, least):
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
    return centres[1:][stats[1:, cv2.CC_STAT_AREA] >= least].tolist()


def plane_like(frame):
    return numpy.empty(frame.shape[:2], numpy.uint8)


def color_blobs(first, low, high, least):
    mask, low, high = plane_like(first), tuple(low), tuple(high)
    return {
        "contours": lambda frame: by_contours(cv2.inRange(frame, low, high, mask), least),
        "components": lambda frame: by_components(cv2.inRange(frame, low, high, mask), least),
    }


def shapes(first, least):
    gray = plane_like(first)
    small = (80, 80 * first.shape[0] // first.shape[1])

    def figures(frame):
        cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY, gray)
        sample = cv2.resize(gray, small, interpolation=cv2.INTER_NEAREST)
        threshold, _ = cv2.threshold(sample, 0, 255, cv2.THRESH_OTSU)
        return cv2.threshold(gray, threshold, 255, cv2.THRESH_BINARY, gray)[1]

    return {"contours": lambda frame: by_contours(figures(frame), least)}


def motion(first, threshold, rate, least):
    gray, mask, rounded = (plane_like(first) for _ in range(3))
    in_bytes = cv2.cvtColor(first, cv2.COLOR_RGB2GRAY)
    in_floats = in_bytes.astype(numpy.float32)

    def moving(frame, background):
        cv2.absdiff(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY, gray), background, mask)
        return by_contours(cv2.threshold(mask, threshold, 255, cv2.THRESH_BINARY, mask)[1], least)

    def with_bytes(frame):
        found = moving(frame, in_bytes)
        cv2.addWeighted(in_bytes, 1 - rate, gray, rate, 0, in_bytes)
        return found

    def with_floats(frame):
        found = moving(frame, cv2.convertScaleAbs(in_floats, rounded))
        cv2.accumulateWeighted(gray, in_floats, rate)
        return found

    return {"8-bit average": with_bytes, "float average": with_floats}


def resize(_, size, flags):
    result = numpy.empty((size[1], size[0], 3), numpy.uint8)

    def way(flag):
        return lambda frame: cv2.resize(frame, size, result, interpolation=flag)

    return {flag: way(getattr(cv2, flag)) for flag in flags}


def model_input(_, side, inner, mean, deviation, flags):
    """Planar BGR, padded with black. `mean` and `deviation` are in that order too."""
    top = (side - inner[1]) // 2
    padded = numpy.zeros((side, side, 3), numpy.uint8)
    picture = padded[top : top + inner[1]]
    planes = [plane_like(picture) for _ in range(3)]
    tables = [((numpy.arange(256) - m) / d).astype(numpy.float32) for m, d in zip(mean, deviation)]
    tensor = numpy.stack([numpy.full((side, side), table[0]) for table in tables])
    settings = cv2.dnn.Image2BlobParams(tuple(1 / d for d in deviation), (side, side), tuple(mean), True)

    def by_blob(interpolation, frame):
        cv2.resize(frame, inner, picture, interpolation=interpolation)
        return cv2.dnn.blobFromImageWithParams(padded, settings)

    def by_tables(interpolation, frame):
        cv2.split(cv2.resize(frame, inner, picture, interpolation=interpolation), planes)
        for channel, table in enumerate(tables):
            cv2.LUT(planes[2 - channel], table, tensor[channel, top : top + inner[1]])
        return tensor

    ends = {"blobFromImage": by_blob, "LUT": by_tables}
    return {f"{flag}, {end}": partial(way, getattr(cv2, flag)) for flag in flags for end, way in ends.items()}


JOBS = {job.__name__: job for job in (color_blobs, shapes, motion, resize, model_input)}


def serve():
    for line in sys.stdin:
        request = json.loads(line)
        if "job" in request:
            frames = numpy.fromfile(request["file"], numpy.uint8).reshape(-1, request["height"], request["width"], 3)
            frames = [frame.copy() for frame in frames]
            ways = JOBS[request["job"]](frames[0], **request["settings"])
            answer = {"version": cv2.__version__, "ways": list(ways)}
        elif "passes" in request:
            way, start = ways[request["way"]], time.process_time()
            for frame in frames * request["passes"]:
                way(frame)
            answer = 1000 * (time.process_time() - start) / len(frames) / request["passes"]
        else:
            answer = [ways[request["way"]](frame) for frame in frames][-1]
            if isinstance(answer, numpy.ndarray):
                answer = answer.tofile(request["show"])
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve()
