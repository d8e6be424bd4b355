"""Samples of stacks, in the format of V8's that Chrome DevTools opens."""

from __future__ import annotations

import json
import os
from time import monotonic_ns
from types import FrameType

from .hooks import Json
from .sources import PRELOAD

MAX_NODES = 50_000

#: A function's name, its file, and its first line.
Function = tuple[str, str, int]


class CpuProfile:
    def __init__(self) -> None:
        self._started_at = monotonic_ns() // 1000
        #: Each node's id, by its parent's id and its function. The root has the id 1.
        self._ids: dict[tuple[int, Function], int] = {}
        self._samples: list[tuple[int, int]] = []

    def add(self, frames: list[FrameType]) -> None:
        """`frames` are innermost first. With none, the server was idle."""
        codes = [frame.f_code for frame in reversed(frames) if PRELOAD not in frame.f_code.co_filename]
        node = 1
        for function in [(one.co_name, one.co_filename, one.co_firstlineno) for one in codes] or [
            ("(idle)", "", 0)
        ]:
            if len(self._ids) >= MAX_NODES and (node, function) not in self._ids:
                break
            node = self._ids.setdefault((node, function), len(self._ids) + 2)
        self._samples.append((node, monotonic_ns() // 1000))

    def save(self, path: str) -> None:
        # The sampling thread may still add one more.
        samples, ids = list(self._samples), dict(self._ids)
        nodes = {1: _node(1, ("(root)", "", 0))}
        for (parent, function), node in ids.items():
            nodes[node] = _node(node, function)
            nodes[parent]["children"].append(node)
        times = [self._started_at, *(at for _, at in samples)]
        profile = {
            "nodes": list(nodes.values()),
            "startTime": times[0],
            "endTime": times[-1],
            "samples": [node for node, _ in samples],
            "timeDeltas": [times[at + 1] - times[at] for at in range(len(samples))],
        }
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(profile, file)


def _node(node: int, function: Function) -> Json:
    name, file, line = function
    frame = {"functionName": name, "scriptId": "0", "url": file, "lineNumber": line - 1, "columnNumber": 0}
    return {"id": node, "callFrame": frame, "children": []}
