"""Runs the steps of a build: sets of tasks that read finished files, and each write new ones."""

import contextlib
import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._tables.disk.folder import Folder
from gamesolve._tables.disk.job import Context, Task, work
from gamesolve._tables.disk.manifest import Manifest
from gamesolve._tables.disk.runs import Range, block_rows, ranges_of

_POLL_SECONDS = 0.1
_LEAST_TASKS = 16  # A step of some size is cut into this many, so that workers can share it.
MOST_TASKS = 512  # Past this, tasks grow as far as memory allows, since each may read from all the others.
_SMALL_ROWS, _USUAL_ROWS, _LEAST_ROWS = 2**16, 2**21, 16
_BYTES_A_ROW = 100  # For all the arrays that a task makes of a row, beside its key and its state.
_COPIES = 5


class Steps:
    """The manifest, and the means to add to it. `context` is replaced whenever the coding is."""

    context: Context

    def __init__(
        self,
        folder: Folder,
        manifest: Manifest,
        meter: Meter,
        memory: float,
        threads: int,
        executor: Executor | None,
    ) -> None:
        self.folder, self.manifest, self.meter = folder, manifest, meter
        self.memory, self.threads, self._executor = memory, threads, executor
        self._has_progressed = False
        self.before_stop: Callable[[], None] = lambda: None
        if manifest.capacity.get("bytes", 0) > memory // threads:
            self.advance()

    def advance(self) -> None:
        """Begin another step, once the manifest has taken in the results of the last."""
        self.manifest.done, self.manifest.capacity = {}, {}

    def task_bytes(self) -> int:
        """The memory of one task. Within a step it stays the same, so that tasks keep their numbers."""
        return self.manifest.capacity.setdefault("bytes", int(self.memory // self.threads))

    def most_rows(self, extra_bytes: int | None = None) -> int:
        """How many rows a task has memory for. By default, each has a key and a state."""
        if extra_bytes is None:
            extra_bytes = _COPIES * (self.manifest.key_bytes + self.manifest.state_bytes)
        return self.rows_in(_BYTES_A_ROW + extra_bytes)

    def rows_in(self, row_bytes: int) -> int:
        """How many rows a task has memory for, if each takes this much in all."""
        return max(_LEAST_ROWS, self.task_bytes() // row_bytes)

    def index_block(self) -> int:
        """The rows in a block of the index. A task that reads a range holds a part of one from each level."""
        return block_rows(min(self.most_rows(), _USUAL_ROWS), _LEAST_TASKS)

    def index_ranges(
        self, levels: Sequence[Mapping[str, int]], rows: int
    ) -> list[tuple[Range, dict[str, int]]]:
        """Cut some levels of the index into ranges. Each comes with what to add to the ids of its files."""
        bases = {file: base for level in levels for file, base in level.items()}
        ranges = ranges_of(self.folder.path, list(bases), "index", rows)
        return [(each, {file: bases[file] for file in each.files}) for each in ranges]

    def rows_each(
        self, total: float, extra_bytes: int | None = None, scale: int = 1, tasks: int = _LEAST_TASKS
    ) -> int:
        """How many of these rows to give each task. As a rule that is a second's work, times the scale."""
        usual = max(min(total / tasks, scale * _USUAL_ROWS), _SMALL_ROWS, total / MOST_TASKS)
        return min(int(usual), self.most_rows(extra_bytes))

    def run(self, note: str, function: Callable[..., Any], arguments: Sequence[Sequence[Any]]) -> list[Any]:
        """Call a function with each list of arguments, unless that was done before a stop."""
        done = self.run_named(note, function, {str(number): each for number, each in enumerate(arguments)})
        return [done[str(number)] for number in range(len(arguments))]

    def run_named(
        self, note: str, function: Callable[..., Any], arguments: Mapping[str, Sequence[Any]]
    ) -> dict[str, Any]:
        """As `run`, for tasks with names. It gives all the results of this function in the current step."""
        done = self.manifest.done.setdefault(function.__name__, {})
        left = {name: each for name, each in arguments.items() if name not in done}
        total = len(done) + len(left)

        def record(name: str, result: Any) -> None:
            self.folder.note(result)
            done[name] = result
            self.progressed()

        def pause() -> None:
            self.pause(f"{note}, task {min(total, len(done) + 1):,} of {total:,}")

        with self.stoppable():
            if self._executor is not None:
                self._spread(self._executor, function, left, record, pause)
            elif self.threads > 1 and len(left) > 1:
                with ThreadPoolExecutor(self.threads) as pool:
                    self._spread(pool, function, left, record, pause)
            else:
                for name, each in left.items():
                    pause()
                    record(name, function(self.context, *each))
        return done

    def progressed(self) -> None:
        """The time limit holds only once a call has added something, so that calling again gets further."""
        self._has_progressed = True

    def pause(self, note: str) -> None:
        """Report progress, look at the time limit, and commit now and then."""
        self.folder.commit_if_due(self.manifest)
        self.report(note)
        if self._has_progressed:
            self.meter.check_wait()

    def report(self, note: str) -> None:
        self.meter.nodes, self.meter.question = self.manifest.expanded, (note,)
        self.meter.report_if_due()

    @contextlib.contextmanager
    def stoppable(self) -> Iterator[None]:
        """Mark work during which the manifest is whole, so that it is committed whatever stops the work."""
        try:
            yield
        except BaseException:
            with contextlib.suppress(Exception):  # The disk may be full. The last commit then stands.
                self.before_stop()
                self.folder.commit(self.manifest)
            raise

    def _spread(
        self,
        executor: Executor,
        function: Callable[..., Any],
        left: Mapping[str, Sequence[Any]],
        record: Callable[[str, Any], None],
        pause: Callable[[], None],
    ) -> None:
        futures: dict[Future[Any], str] = {}
        finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        try:
            for name, each in left.items():
                pause()
                future = executor.submit(work, Task(self.context.job, function, each))
                futures[future] = name
                future.add_done_callback(finished.put)
            while futures:
                pause()
                with contextlib.suppress(queue.Empty):
                    name = futures.pop(future := finished.get(timeout=_POLL_SECONDS))
                    result = future.result()
                    record(name, function(self.context, *left[name]) if result is None else result)
        finally:
            for future in futures:
                future.cancel()
            for future, name in futures.items():
                # A thread's task is short. Another process's may never end, and its file is swept up later.
                if future.done() or isinstance(executor, ThreadPoolExecutor):
                    with contextlib.suppress(Exception):
                        if (result := future.result()) is not None:
                            record(name, result)
