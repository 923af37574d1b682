"""Finds the middle of the bright pixels in each gray frame, as fractions of its width and height."""

from tutti import serve


def find_spot(frame, context):
    threshold = context["options"]["threshold"]
    width, height = frame["width"], frame["height"]
    bright = [index for index, level in enumerate(frame["data"]) if level >= threshold]
    if not bright:
        return None
    return {
        "x": round((sum(index % width for index in bright) / len(bright) + 0.5) / width, 3),
        "y": round((sum(index // width for index in bright) / len(bright) + 0.5) / height, 3),
    }


serve(find_spot)
