"""Prints compressed pictures, each with the pixels that Pillow reads from it."""
import base64
import io
import json
import struct
import sys

import numpy as np
from PIL import Image

y, x = np.mgrid[:18, :21]
color = Image.fromarray(np.dstack([x * 12, y * 14, 250 - x * 5]).astype(np.uint8))
depth = Image.fromarray((x * 400 + y).astype(np.uint16))


def case(name, picture, kind, mode, head=b"", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    read = Image.open(file)
    pixels = np.asarray(read.convert(mode) if mode else read).ravel().tolist()
    return {"format": name, "data": base64.b64encode(head + file.getvalue()).decode(), "pixels": pixels}


cases = [
    case("bgr8; jpeg compressed bgr8", color, "JPEG", "RGB"),
    case("jpeg", color, "JPEG", "RGB", progressive=True),
    case("mono8; jpeg compressed", color.convert("L"), "JPEG", "L"),
    case("png", color, "PNG", "RGB"),
    case("png", color.convert("RGBA"), "PNG", "RGB"),
    case("png", color.quantize(16), "PNG", "RGB"),
    case("png", color.convert("L"), "PNG", "L"),
    case("16UC1; png compressed", depth, "PNG", None),
    case("16UC1; compressedDepth png", depth, "PNG", None, struct.pack("<iff", 0, 0, 0)),
]
json.dump(cases, sys.stdout)
