"""Where tasks run: in this process, in a pool of processes, or on a Dask cluster."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, as_completed, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cloudpickle

from gaitbench.api import UserError
from gaitbench.api.home import home
from gaitbench.engine.runtime.worker import ONE_THREAD, call_in_worker, follow_driver, one_thread

# Run in a worker before any work; gives what is wrong with that worker, or "".
Check = Callable[[], str]


class Workers:
    """Runs each call in this process. Subclasses start their workers when first asked for work."""

    count = 1
    slots = 1  # calls to keep in flight
    deaths: tuple[type[BaseException], ...] = ()  # what a future raises when its worker has died

    def __init__(self, plugin_files: list[Path]) -> None:
        self.check: Check | None = None
        self._plugin_files = [(file, file.stat().st_mtime_ns) for file in plugin_files]
        self._cleanup = ExitStack()
        self._executor: Executor | None = None

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        if self._executor is None:
            self._executor = self._start()
        return self._executor.submit(*self._wrap(call))

    def each(self, calls: Iterable[Callable[[], Any]]) -> Iterator[Future[Any]]:
        """The calls' futures, as they finish."""
        running: set[Future[Any]] = set()
        for call in calls:
            running.add(self.submit(call))
            if len(running) >= self.slots:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from done
        yield from as_completed(running)

    def recover(self) -> None:
        """Get ready for more work after a worker has died."""

    def close(self) -> None:
        self._executor = None
        self._cleanup.close()

    def _start(self) -> Executor:
        self._cleanup.enter_context(one_thread())
        return _Inline()

    def _wrap(self, call: Callable[[], Any]) -> tuple[Any, ...]:
        return (call,)


class _Inline(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Remote(Workers):
    def _wrap(self, call: Callable[[], Any]) -> tuple[Any, ...]:
        return call_in_worker, home(), self._plugin_files, cloudpickle.dumps(call)


class Processes(_Remote):
    """loky's pool, since the standard one would run a user's script again in every worker."""

    deaths = (BrokenExecutor,)

    def __init__(self, plugin_files: list[Path], count: int) -> None:
        super().__init__(plugin_files)
        self.count, self.slots = count, count + 1

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        try:
            return super().submit(call)
        except BrokenExecutor as error:  # a worker died since the last result
            future: Future[Any] = Future()
            future.set_exception(error)
            return future

    def recover(self) -> None:
        self.close()

    def _start(self) -> Executor:
        import loky

        # loky replaces a worker that has grown by 300 MB, which loses no work and bounds memory.
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped) while", module="loky")
        pool = loky.ProcessPoolExecutor(
            self.count,
            initializer=follow_driver,
            initargs=(os.getpid(),),
            env=ONE_THREAD,
        )
        self._cleanup.callback(pool.shutdown, kill_workers=True)
        checks = [pool.submit(*self._wrap(self.check)) for _ in range(self.count) if self.check]
        for check in checks:
            if problem := check.result():
                raise UserError(f"A worker {problem}. If you have just edited it, restart Python.")
        return pool


class Cluster(_Remote):
    def __init__(self, plugin_files: list[Path], address: str) -> None:
        super().__init__(plugin_files)
        try:
            from distributed import KilledWorker
        except ImportError as error:
            raise UserError(
                "--scheduler needs Dask. In gaitbench's folder, type: pip install '.[dask]'"
            ) from error
        self.deaths = (KilledWorker,)
        self._address = address

    def _start(self) -> Executor:
        from distributed import Client

        try:
            client = Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at '{self._address}' ({error}).\n"
                "Start one with: dask scheduler"
            ) from error
        self._cleanup.callback(client.close)
        client.wait_for_workers(1)  # a batch queue may take a while to grant the first
        answers = client.run(*self._wrap(self.check or str), on_error="return")
        for worker, answer in answers.items():
            if answer:
                problem = answer if isinstance(answer, str) else f"cannot load the run: {answer!r}"
                raise UserError(
                    f"The worker at {worker} {problem}. Workers need the same gaitbench and "
                    "plugins, and the data and GAITBENCH_HOME at the same paths."
                )
        self._client = client
        self._counted = 0.0
        return client.get_executor(pure=False)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future = super().submit(call)
        if time.monotonic() - self._counted > 10:  # workers come and go
            self.count = max(1, sum(self._client.nthreads().values()))
            self.slots, self._counted = 2 * self.count, time.monotonic()
        return future


def open_workers(jobs: int | None, scheduler: str | None, plugin_files: list[Path]) -> Workers:
    if scheduler:
        return Cluster(plugin_files, scheduler)
    if jobs is None:
        from loky import cpu_count  # knows the limits of containers and batch jobs

        jobs = cpu_count()
    if jobs < 1:
        raise UserError(f"--jobs is {jobs}, but must be 1 or more.")
    return Workers(plugin_files) if jobs == 1 else Processes(plugin_files, jobs)
