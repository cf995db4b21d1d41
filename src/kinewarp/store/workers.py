"""One function over many tasks: in this process, in several, or on a Dask cluster.

Pickle carries the function to the workers. It never reaches a user's file.
"""

import pickle
import secrets
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from kinewarp.core.errors import KinewarpError, KinewarpWarning, warn
from kinewarp.core.extras import load_extra
from kinewarp.core.typing import Array
from kinewarp.store.cache import code_version

Done: TypeAlias = tuple[int, Any, list[str]]
"""A task's place, its result, and the warnings that it gave."""

_CONNECT_SECONDS = 10
_AGAIN = "Run it again: the finished files are kept."

# Warning filters and BLAS limits belong to the whole process, so its threads take turns.
_TURN = threading.RLock()
_unpacked: dict[str, tuple[Callable[[Any], Any], ThreadpoolController]] = {}


@dataclass(frozen=True)
class Workers:
    """So many processes, or the workers of the Dask scheduler at an address."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, int | np.integer) or self.jobs < 1:
            raise KinewarpError(f"jobs is {self.jobs!r}. Give a whole number above zero.")

    def run(self, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Done]:
        """The results as they finish. Each worker gets one BLAS thread."""
        numbered = list(enumerate(tasks))
        if not tasks or (self.scheduler is None and min(self.jobs, len(tasks)) == 1):
            return map(partial(_perform, function), numbered)
        # As an array, a large model travels to each worker once rather than with each task.
        packed = np.frombuffer(pickle.dumps(function), np.uint8)
        remote = partial(_perform_packed, secrets.token_hex(8), code_version())
        if self.scheduler is None:
            return _in_processes(remote, packed, numbered, self.jobs)
        return _on_cluster(remote, packed, numbered, self.scheduler)


def _perform(function: Callable[[Any], Any], numbered: tuple[int, Any]) -> Done:
    with _TURN, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", KinewarpWarning)
        result = function(numbered[1])
    for other in (each for each in caught if each.category is not KinewarpWarning):
        warnings.showwarning(other.message, other.category, other.filename, other.lineno)
    ours = (str(each.message) for each in caught if each.category is KinewarpWarning)
    return numbered[0], result, list(dict.fromkeys(ours))


def _perform_packed(token: str, version: str, numbered: tuple[int, Any], packed: Array) -> Done:
    if version != code_version():
        raise KinewarpError("A worker has another version of Kinewarp. Install the same on all.")
    with _TURN:
        if token not in _unpacked:
            _unpacked.clear()
            _unpacked[token] = pickle.loads(packed.data), ThreadpoolController()
        function, libraries = _unpacked[token]
        with libraries.limit(limits=1):
            return _perform(function, numbered)


def _in_processes(
    remote: Callable[..., Done], packed: Array, tasks: list[Any], jobs: int
) -> Iterator[Done]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(jobs, return_as="generator_unordered")
    results = pool(delayed(remote)(task, packed) for task in tasks)
    try:
        for done in results:  # noqa: UP028, which would close them outside the filter below
            yield done
    except BrokenExecutor:
        raise KinewarpError(
            f"A worker process died, perhaps for lack of memory. Lower --jobs. {_AGAIN}"
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled
            results.close()


def _on_cluster(
    remote: Callable[..., Done], packed: Array, tasks: list[Any], address: str
) -> Iterator[Done]:
    distributed = load_extra("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise KinewarpError(
            f"{address}: no Dask scheduler answers there. Start one with 'dask scheduler', and "
            "give the address that it prints."
        ) from None
    with client:
        _advise(address, client.nthreads())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Unlike scattered data, a task's result is made again when its worker dies.
            shared = client.submit(np.asarray, packed, pure=False)
            finishing = distributed.as_completed(
                client.map(remote, tasks, packed=shared, pure=False), loop=client.loop
            )
        try:
            for future in finishing:
                yield future.result()
                future.release()
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise KinewarpError(
                f"{address}: the cluster failed ({type(error).__name__}). See its logs. {_AGAIN}"
            ) from None
        except ImportError as error:
            raise KinewarpError(
                f"{address}: a worker lacks {error.name}. Install the same Kinewarp on all."
            ) from None


def _advise(address: str, threads: dict[str, int]) -> None:
    if not threads:
        advice = f"has no workers yet, so the work waits. Start some with 'dask worker {address}'."
    elif max(threads.values()) > 1:
        advice = "a worker takes one file at a time. Start them with --nworkers N --nthreads 1."
    else:
        return
    warn(f"{address}: {advice}")
