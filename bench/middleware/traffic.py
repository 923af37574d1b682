"""What ../mesh/traffic.mjs sends and measures, for contenders in Python.

A request is a line of JSON, `{ kind, count, fps, detect }`, and so is each report. Both go over a Unix socket in the
working folder, which reaches out of the network namespace.
"""
import json
import socket
import struct
import sys
import time
from pathlib import Path

import numpy

sys.path.append(str(Path(__file__).parent.parent / "media"))
from opencv import color_blobs

# index, count, sentAt, whether to detect, and then x, y and room.
READING = struct.Struct("<IIq?dd5s")
SETTINGS = json.loads(Path("picture.json").read_text())
PICTURE = Path("picture").read_bytes()
SHAPE = (SETTINGS["height"], SETTINGS["width"], 3)

find = color_blobs(numpy.frombuffer(PICTURE, numpy.uint8).reshape(SHAPE), **SETTINGS["blobs"])["contours"]


def now_micros():
    return time.monotonic_ns() // 1000


def connect(name):
    link = socket.socket(socket.AF_UNIX)
    link.connect(name)
    return link.makefile("rw")


def report(link, **figures):
    print(json.dumps(figures), file=link, flush=True)


def send_on_request(link, send_reading, send_picture, is_lossy=False):
    """Each sender is given a function that makes the reading, and so starts its clock."""
    for line in link:
        request = json.loads(line)
        kind, count, detect = request["kind"], request["count"], request.get("detect", False)
        send = send_picture if kind == "pictures" else send_reading
        pause = {"paced": 0.002, "pictures": 1 / request.get("fps", 30)}.get(kind)
        for index in range(count):
            if pause:
                time.sleep(pause)
            send(lambda: READING.pack(index, count, now_micros(), detect, 0.25, -9.5, b"stage"))
        # The last reading may be dropped, so the end is said again.
        for _ in range(3 if is_lossy else 0):
            time.sleep(0.002)
            send_reading(lambda: READING.pack(count, count, 0, False, 0, 0, b""))


def receiver(link):
    """Gives a function that takes a reading, and a function that gives its picture's bytes."""
    delays, started_at, found = [], 0, None

    def receive(reading, picture):
        nonlocal started_at, found
        index, count, sent_at, detect, *_ = READING.unpack_from(reading)
        if detect:
            found = find(numpy.frombuffer(picture(), numpy.uint8, len(PICTURE)).reshape(SHAPE))
        now = now_micros()
        if index < count:
            started_at = started_at if delays else sent_at
            delays.append(now - sent_at)
        if index >= count - 1 and delays:
            p50, per_second = sorted(delays)[len(delays) // 2], count * 1e6 / (now - started_at)
            report(link, missing=count - len(delays), perSecond=per_second, p50=p50, found=found)
            delays.clear()

    return receive
