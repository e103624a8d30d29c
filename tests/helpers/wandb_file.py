"""Decodes an offline run's .wandb file, which is a LevelDB log of protocol buffers."""

import json
import struct
from types import SimpleNamespace

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7
FULL, LAST = 1, 4


def records(path):
    data, at, payload = path.read_bytes(), HEADER, b""
    assert data.startswith(b":W&B")
    while at + HEADER <= len(data):
        if (left := BLOCK - at % BLOCK) < HEADER:
            at += left
            continue
        _checksum, length, kind = struct.unpack_from("<IHB", data, at)
        payload += data[at + HEADER : at + HEADER + length]
        at += HEADER + length
        if kind in (FULL, LAST):
            yield Record.FromString(payload)
            payload = b""


def read_run(folder):
    """The only W&B run below `folder`."""
    [path] = folder.glob("wandb/offline-run-*/*.wandb")
    run = SimpleNamespace(history=[], summary={}, exit_code=None, files=[], artifacts=[])
    for record in records(path):
        if record.HasField("run"):
            run.info, run.config = record.run, _values(record.run.config.update)
        elif record.HasField("history"):
            run.history.append(_values(record.history.item))
        elif record.HasField("summary"):
            run.summary |= _values(record.summary.update)
        elif record.HasField("files"):
            run.files += [file.path for file in record.files.files]
        elif record.HasField("artifact"):
            run.artifacts.append(record.artifact.type)
        elif record.HasField("exit"):
            run.exit_code = record.exit.exit_code
    return run


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}
