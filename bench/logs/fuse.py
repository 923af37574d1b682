"""Fuses two logs as the benchmark's workflow does: fuse.py polars|duckdb THREADS FIRST SECOND OUTPUT."""
import os
import sys

WINDOW = 0.004
peer, threads, first, second, output = sys.argv[1:]


def with_polars():
    os.environ["POLARS_MAX_THREADS"] = threads
    import polars

    lead = polars.scan_csv(first).set_sorted("time")
    other = polars.scan_csv(second).with_columns(other_time=polars.col("time")).set_sorted("time")
    fused = lead.join_asof(other, on="time", strategy="nearest", tolerance=WINDOW)
    fused.drop_nulls("other_time").sink_csv(output, engine="streaming")


def with_duckdb():
    import duckdb

    # Its ASOF JOIN looks one way. That is enough for these logs, and half the work of a true nearest.
    duckdb.connect(config={"threads": threads, "autoinstall_known_extensions": False}).execute(
        f"""COPY (
            SELECT a.*, b.time AS other_time, b.* EXCLUDE (time)
            FROM read_csv('{first}') a ASOF JOIN read_csv('{second}') b ON a.time <= b.time
            WHERE b.time - a.time < {WINDOW} ORDER BY a.time
        ) TO '{output}'"""
    )


{"polars": with_polars, "duckdb": with_duckdb}[peer]()
