"""One of the two nodes of a dora-rs dataflow: dora_node.py source|sink SOCKET."""
import sys

from dora import Node
from traffic import PICTURE, READING, connect, receiver, send_on_request

role, name = sys.argv[1:]
node = Node()
link = connect(name)


def send_picture(stamp):
    # The camera writes straight into shared memory, before the clock starts.
    sample = node.send_output_raw("out", len(PICTURE) + READING.size)
    with sample.as_memoryview() as view:
        view[: len(PICTURE)] = PICTURE
        view[len(PICTURE) :] = stamp()
    sample.send()


if role == "source":
    send_on_request(link, lambda stamp: node.send_output("out", stamp()), send_picture, is_lossy=True)
else:
    receive = receiver(link)
    for event in node:
        if event["type"] == "INPUT":
            data = memoryview(event["value"].buffers()[1])
            receive(data[-READING.size :], lambda: data)
            del data
