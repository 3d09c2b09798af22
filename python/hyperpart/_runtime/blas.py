"""One BLAS thread for the calls that use BLAS. The default method does not.

Threaded BLAS rounds differently for each thread count, and its threads compete with OpenMP's: the
named methods took up to nine times as long. threadpoolctl finds the libraries. Their own functions
set the limit, since threadpoolctl 3.8 would make it the property of the first thread to ask.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class _Limit(NamedTuple):
    read: Callable[[], int]
    write: Callable[[int], object]
    per_thread: bool


def _limit_of(library: Any) -> _Limit:
    calls = library.dynlib
    if library.internal_api == "mkl":
        swap = calls.MKL_Set_Num_Threads_Local  # returns the last value, which is 0 for none
        return _Limit(lambda: swap(1), swap, True)
    if library.internal_api != "openblas":
        return _Limit(library.get_num_threads, library.set_num_threads, False)
    if library.threading_layer == "openmp" and hasattr(calls, "omp_set_num_threads"):
        return _Limit(calls.omp_get_max_threads, calls.omp_set_num_threads, True)
    name = next(name for name in library.check_symbols if hasattr(calls, name))
    return _Limit(getattr(calls, name), getattr(calls, name.replace("_get_", "_set_")), False)


@functools.cache
def _limits() -> list[_Limit]:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS)
    from threadpoolctl import ThreadpoolController

    return [*map(_limit_of, ThreadpoolController().select(user_api="blas").lib_controllers)]


class _SharedHold:
    """Of limits on the whole process, which the first call sets and the last one restores."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users: set[object] = set()
        self._before: dict[int, tuple[_Limit, int]] = {}
        os.register_at_fork(after_in_child=self._forget_users)

    def enter(self, user: object, limits: list[_Limit]) -> None:
        with self._lock:
            self._users.add(user)
            for at, limit in enumerate(limits):
                if (threads := limit.read()) != 1:
                    self._before[at] = limit, threads
                    limit.write(1)

    def leave(self, user: object) -> None:
        with self._lock:
            self._users.discard(user)
            while self._before and not self._users:
                limit, threads = self._before.popitem()[1]
                if limit.read() == 1:  # anything else is the user's, set in the meantime
                    limit.write(threads)

    def _forget_users(self) -> None:
        self._lock = threading.Lock()
        self._users.clear()
        self.leave(None)


_shared = _SharedHold()


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS at one thread, for this thread alone where the library can."""
    with contextlib.ExitStack() as stack:
        stack.callback(_shared.leave, stack)
        _shared.enter(stack, [limit for limit in _limits() if not limit.per_thread])
        for limit in _limits():
            if limit.per_thread:
                stack.callback(limit.write, limit.read())
                limit.write(1)
        yield
