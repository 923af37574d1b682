"""
Writes one drive as bags of several kinds, with rosbags, and prints what fusing it should give, by SciPy.
Arguments: FOLDER SECONDS WIDTH KIND...
"""
import json
import sys
from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation, Slerp

folder, seconds, width, kinds = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
height = width * 3 // 4
START = 1_700_000_000_000_000
OWN_TYPES = {
    "rover/msg/Wheel": "string name\nint16[2] ticks",
    "rover/msg/Status": "uint8 IDLE=0\nbool ok\nint8 tilt\nint64 small\nuint64 huge\nfloat32 volts\nstring note\n"
    "string[] tags\nbool[2] lamps\nuint8[] bytes\nfloat64[] none\nrover/Wheel[] wheels\nstd_msgs/Header header",
}

random = np.random.default_rng(1)
beat = lambda step, first=0: START + np.arange(first, seconds * 10**6, step)
frames, imu = beat(100_000, 30_000), beat(5_000)
poses = beat(40_000) + random.integers(0, 9_000, seconds * 25)
places = random.normal(size=(len(poses), 3)).cumsum(axis=0)
# Large turns, and either sign, so that a straight line or the long way round would show.
turns = Rotation.random(len(poses), random).as_quat() * random.choice([-1, 1], (len(poses), 1))


def messages(store, is_ros1):
    """Each is (time of logging, topic, message). Frames are logged late, and every tenth pose after the next."""
    make = lambda name, /, **members: store.types[name.replace("/", "/msg/")](**members)
    vector = lambda x, y, z, name="Vector3": make(f"geometry_msgs/{name}", x=x, y=y, z=z)
    turn = lambda x, y, z, w: make("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)

    def header(time):
        stamp = make("builtin_interfaces/Time", sec=int(time // 10**6), nanosec=int(time % 10**6) * 1000 + 7)
        return make("std_msgs/Header", stamp=stamp, frame_id="base", **({"seq": 1} if is_ros1 else {}))

    def image(index):
        data = np.random.default_rng(index).integers(0, 64, width * height * 3, np.uint8)
        data[:3] = [1, 2, index % 256]
        shape = {"width": width, "height": height, "step": width * 3, "encoding": "bgr8", "is_bigendian": 0}
        return make("sensor_msgs/Image", header=header(frames[index]), data=data, **shape)

    def motion(index):
        spreads = {f"{name}_covariance": np.arange(9.0) for name in ("orientation", "angular_velocity", "linear_acceleration")}
        readings = {"angular_velocity": vector(float(index), 0.5, -0.25), "linear_acceleration": vector(0.0, 0.1, 9.81)}
        return make("sensor_msgs/Imu", header=header(imu[index]), orientation=turn(0.0, 0.0, 0.0, 1.0), **readings, **spreads)

    def pose(index):
        both = make("geometry_msgs/Pose", position=vector(*places[index], "Point"), orientation=turn(*turns[index]))
        return make("geometry_msgs/PoseStamped", header=header(poses[index]), pose=both)

    def status(index):
        wheels = [make("rover/Wheel", name=name, ticks=np.array([index, -300], np.int16)) for name in ("left", "")]
        lists = {"tags": ["a", ""], "lamps": np.array([True, False]), "bytes": np.array([0, 255], np.uint8), "none": np.zeros(0)}
        numbers = {"ok": True, "tilt": -5, "small": -(2**40), "huge": 2**64 - 1, "volts": 12.1}
        return make("rover/Status", note="naïve ☃", wheels=wheels, header=header(START + index * 10**6), **lists, **numbers)

    plan = [(time + 45_000, "/camera", image, index) for index, time in enumerate(frames)]
    plan += [(time + 1_000, "/imu", motion, index) for index, time in enumerate(imu)]
    plan += [(time + (60_000 if index % 10 == 3 else 2_000), "/pose", pose, index) for index, time in enumerate(poses)]
    plan += [(START + index * 10**6 + 500, "/status", status, index) for index in range(seconds)]
    for logged, topic, build, index in sorted(plan, key=lambda each: each[:2]):
        yield int(logged) * 1000, topic, build(index)


def writer_for(kind):
    storage, _, compression = kind.partition("-")
    if storage == "ros1":
        writer = rosbag1.Writer(folder / f"{kind}.bag")
        writer.chunk_threshold = max(20_000, width * height * 6)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        return writer
    writer = rosbag2.Writer(folder / kind, version=9, storage_plugin=rosbag2.StoragePlugin["MCAP" if storage == "mcap" else "SQLITE3"])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD)
    return writer


for kind in kinds:
    is_ros1 = kind.startswith("ros1")
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for name, text in OWN_TYPES.items():
        store.register(get_types_from_msg(text, name))
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    connections = {}
    with writer_for(kind) as writer:
        for logged, topic, message in messages(store, is_ros1):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], logged, serialize(message, message.__msgtype__))

blended = Slerp(poses - START, Rotation.from_quat(turns))(frames - START).as_quat()
fused = [
    {
        "time": int(time),
        "imu": np.flatnonzero((imu > before) & (imu <= time)).tolist(),
        "position": [np.interp(time - START, poses - START, axis) for axis in places.T],
        "orientation": blended[index].tolist(),
    }
    for index, (before, time) in enumerate(zip([0, *frames], frames))
]
json.dump(fused, sys.stdout)
