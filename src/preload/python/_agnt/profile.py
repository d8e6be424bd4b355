"""Where a server's time goes. A thread samples the stacks of the threads and tasks that serve requests."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from time import monotonic, time
from types import FrameType
from typing import Any

from . import link, requests
from .boot import sleep, start_new_thread
from .context import current
from .cpu_profile import CpuProfile
from .hooks import Json
from .sources import PRELOAD, own_file

INTERVAL_SECONDS = 0.002
MAX_SECONDS = 300
MAX_STRETCHES = 5000
#: A thread with none of these on its stack serves no request.
SERVING = (PRELOAD, "asyncio", "anyio", "asgiref", "concurrent")
#: A thread that sleeps has the same stack as one that computes.
SLEEPS = re.compile(r"\bsleep\(")

_stretches: list[Json] | None = None
_cpu = CpuProfile()


def start() -> None:
    global _stretches, _cpu
    _stretches, _cpu = [], CpuProfile()
    start_new_thread(_sample, (_stretches, _cpu))


def end(path: str) -> None:
    global _stretches
    found, _stretches = _stretches or [], None
    found = sorted(found, key=lambda one: -one["duration_ms"])
    link.send_now({"type": "profile", "stretches": found[:MAX_STRETCHES]})
    _cpu.save(path)


def _sample(found: list[Json], cpu: CpuProfile) -> None:
    deadline = monotonic() + MAX_SECONDS
    last: dict[int, Json] = {}
    sampled_at = time() * 1000
    while _stretches is found and monotonic() < deadline and len(found) < 10 * MAX_STRETCHES:
        sleep(INTERVAL_SECONDS)
        now, seen = time() * 1000, {}
        running: list[FrameType] = []
        # The other threads go on meanwhile, and change what is being read.
        with suppress(Exception):
            for key, place, frames in _places() if requests.open_requests else ():
                running = running if place["waits"] else frames
                stretch = last.get(key)
                if not stretch or stretch["site"] != place["site"] or stretch["waits"] != place["waits"]:
                    stretch = {**place, "start": sampled_at}
                    found.append(stretch)
                stretch["duration_ms"] = now - stretch["start"]
                seen[key] = stretch
        cpu.add(running)
        last, sampled_at = seen, now


def _places() -> Iterator[tuple[int, Json, list[FrameType]]]:
    for thread, top in sys._current_frames().items():
        frames: list[FrameType] = []
        frame: FrameType | None = top
        while frame:
            frames.append(frame)
            frame = frame.f_back
        serves = [at for at, one in enumerate(frames) if any(p in one.f_code.co_filename for p in SERVING)]
        place = _place_in(frames[: serves[-1]], is_suspended=False) if serves else None
        if place:
            yield thread, place, frames
        loop = next((one.f_locals["self"] for one in frames if one.f_code.co_name == "_run_once"), None)
        # uvloop has no frames of its own, and its runner has the loop.
        runner = next((one for one in frames if one.f_code.co_filename.endswith("runners.py")), None)
        loop = loop or (runner and getattr(runner.f_locals.get("self"), "_loop", None))
        if loop:
            yield from _awaiting(loop)


def _awaiting(loop: Any) -> Iterator[tuple[int, Json, list[FrameType]]]:
    for task in sys.modules["asyncio"].all_tasks(loop):
        awaited, frames = task.get_coro(), []
        if getattr(awaited, "cr_running", False):
            continue
        if hasattr(task, "get_context") and not task.get_context().get(current):
            continue
        while getattr(awaited, "cr_frame", None):
            frames.append(awaited.cr_frame)
            awaited = awaited.cr_await
        place = _place_in(frames[::-1], is_suspended=True)
        if place:
            yield id(task), place, frames


def _place_in(frames: list[FrameType], is_suspended: bool) -> Json | None:
    """The innermost of the app's frames. A comprehension counts as its function."""
    for frame in frames:
        code, line = frame.f_code, frame.f_lineno
        file = own_file(code.co_filename)
        if file and line and not code.co_name.startswith("<"):
            sleeps = bool(SLEEPS.search(linecache.getline(code.co_filename, line)))
            name = "a timer" if sleeps else "an await" if is_suspended else code.co_name
            return {"name": name, "site": {"file": file, "line": line}, "waits": sleeps or is_suspended}
    return None
