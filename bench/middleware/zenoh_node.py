"""One end of a zenoh link, or both in one session: zenoh_node.py ROLES tcp|shm SOCKET."""
import json
import signal
import sys
import time

import zenoh
from traffic import PICTURE, connect, receiver, send_on_request

roles, way, name = sys.argv[1].split("+"), sys.argv[2], sys.argv[3]
ENDPOINTS = ["tcp/127.0.0.1:7447"]

settings = {
    "scouting": {"multicast": {"enabled": False}, "gossip": {"enabled": False}},
    "listen": {"endpoints": ENDPOINTS if "sink" in roles else []},
    "connect": {"endpoints": [] if "sink" in roles else ENDPOINTS},
    "transport": {"shared_memory": {"enabled": way == "shm"}},
}
session = zenoh.open(zenoh.Config.from_json5(json.dumps(settings)))

if "sink" in roles:
    receive = receiver(connect(f"{name}.sink"))

    def on_reading(sample):
        receive(sample.payload.to_bytes(), None)

    def on_picture(sample):
        if way == "shm" and sample.payload.as_shm() is None:
            raise RuntimeError("A picture did not come through shared memory")
        receive(sample.attachment.to_bytes(), sample.payload.to_bytes)

    # By default each callback would be handed on to another thread.
    for key, handle in {"reading": on_reading, "picture": on_picture}.items():
        session.declare_subscriber(key, zenoh.handlers.Callback(handle, indirect=False))

if "source" not in roles:
    signal.pause()

BLOCK = zenoh.CongestionControl.BLOCK
pictures = session.declare_publisher("picture", congestion_control=BLOCK, express=True)
readings = session.declare_publisher("reading", congestion_control=BLOCK)
pool = zenoh.shm.ShmProvider.default_backend(8 * len(PICTURE)) if way == "shm" else None


def capture():
    """The camera writes into zenoh's own memory, before the clock starts."""
    if pool is None:
        return zenoh.ZBytes(PICTURE)
    buffer = pool.alloc(len(PICTURE), zenoh.shm.BlockOn(zenoh.shm.GarbageCollect()))
    buffer[:] = PICTURE
    return buffer


while not (pictures.matching_status.matching and readings.matching_status.matching):
    time.sleep(0.01)
send_on_request(
    connect(f"{name}.source"),
    lambda stamp: readings.put(stamp()),
    lambda stamp: pictures.put(capture(), attachment=stamp()),
)
