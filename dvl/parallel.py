"""Work on all the cores that this process may use."""

import gc
import math
import mmap
import os
import select
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from threadpoolctl import ThreadpoolController

from dvl.errors import DvlError

AWAKE_SECONDS = 0.001

Item = TypeVar("Item")
Result = TypeVar("Result")


def available_cores() -> int:
    """The cores that this process may run on, or OMP_NUM_THREADS if that is fewer.

    joblib sets that variable in its workers, so parallel runs share the cores out.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small for BLAS to share out; each worker has its own instead."""
    with _blas().limit(limits=1):
        yield


def shared_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array whose changes every member of a team sees, if it is made before they start."""
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(1, math.prod(shape) * np.dtype(dtype).itemsize)))


class Team:
    """Members that call one function side by side, many hundred times a second.

    The caller is member 0. On Linux the others are forked processes, which inherit the function
    and all that it can reach as it is when they start. Threads would lose a third of a training
    step to waiting for Python's lock, but they stand in wherever forking is not safe.
    """

    def __init__(self, work: Callable[..., Any]) -> None:
        self._work = work
        self._members: list[tuple[Any, Any]] = []  # each with the connection to it
        weakref.finalize(self, _dismiss, self._members)

    def run(self, tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """[work(*task) for task in tasks], with one member for each task."""
        while len(self._members) < len(tasks) - 1:
            self._recruit()
        connections = [connection for _, connection in self._members[: len(tasks) - 1]]
        try:
            for connection, task in zip(connections, tasks[1:]):
                connection.send(task)
            results = [self._work(*tasks[0])] + [_receive(each, _may_fork()) for each in connections]
        except BaseException as error:
            self.dismiss()  # their answers to this call must not be taken for the next one's
            if isinstance(error, EOFError | ConnectionError):
                raise DvlError("A worker process was killed. Is the machine out of memory?") from None
            raise
        for result in results:
            if isinstance(result, _Failure):
                raise result.error
        return results

    def dismiss(self) -> None:
        """End the members. The next `run` starts new ones."""
        _dismiss(self._members)

    def _recruit(self) -> None:
        import multiprocessing  # not before, since a small job needs no members

        ours, theirs = multiprocessing.Pipe()
        member: Any
        if _may_fork():
            fork = multiprocessing.get_context("fork")
            member = fork.Process(target=_serve_forked, args=(self._work, theirs, ours), daemon=True)
        else:
            member = threading.Thread(target=_serve, args=(self._work, theirs), daemon=True)
        member.start()
        self._members.append((member, ours))


def _may_fork() -> bool:
    from multiprocessing import current_process

    return sys.platform == "linux" and not current_process().daemon


class _Failure:
    def __init__(self, error: Exception) -> None:
        self.error = error


def _receive(connection: Any, forked: bool) -> Any:
    """A process stays awake for a moment, since waking up would take a tenth of a training step."""
    if forked:
        pipe, until = select.poll(), time.perf_counter() + AWAKE_SECONDS
        pipe.register(connection, select.POLLIN)
        while not pipe.poll(0) and time.perf_counter() < until:
            os.sched_yield()
    return connection.recv()


def _serve(work: Callable[..., Any], connection: Any, forked: bool = False) -> None:
    with connection, suppress(EOFError, OSError):  # the caller has gone
        while True:
            task = _receive(connection, forked)
            try:
                result = work(*task)
            except Exception as error:
                result = _Failure(error)
            connection.send(result)


def _serve_forked(work: Callable[..., Any], connection: Any, callers_end: Any) -> None:
    callers_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to handle
    gc.freeze()  # the caller's objects are not ours to finalise
    _serve(work, connection, forked=True)


def _dismiss(members: list[tuple[Any, Any]]) -> None:
    while members:
        member, connection = members.pop()
        connection.close()
        if not isinstance(member, threading.Thread):
            member.kill()
        member.join()


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], chunk: int = 64
) -> Iterator[Result]:
    """map(function, items) on all cores, in order. Each core takes `chunk` items at a time."""
    team = Team(lambda start: [function(item) for item in items[start : start + chunk]])
    starts, cores = range(0, len(items), chunk), available_cores()
    try:
        for first in range(0, len(starts), cores):
            with one_blas_thread():
                results = team.run([(start,) for start in starts[first : first + cores]])
            for part in results:
                yield from part
    finally:
        team.dismiss()
