"""Builds a table in a folder, or goes on with the build that is there, or opens its table."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName, bytes_in
from gamesolve._core.rules import Rules, bound_rules
from gamesolve._core.sampling import keys_of, sample_states
from gamesolve._core.table_limits import too_many_states
from gamesolve._identity import function_id
from gamesolve._identity.keying import Keying
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._tables.building import bare, from_starts
from gamesolve._tables.chance.expectimax import compiled_kernels
from gamesolve._tables.disk.backward import column_names, settle_all
from gamesolve._tables.disk.codings import PackedCoding, TextCoding
from gamesolve._tables.disk.engines import Engines
from gamesolve._tables.disk.folder import Folder, is_finished
from gamesolve._tables.disk.forward import compact_index, find_all
from gamesolve._tables.disk.job import Job, shared_id
from gamesolve._tables.disk.manifest import Manifest
from gamesolve._tables.disk.runs import DamagedError
from gamesolve._tables.disk.stages import solve_all
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.disk.writing import write_all
from gamesolve._tables.files.file import open_table
from gamesolve._tables.files.key_forms import form_of, has_form, text_encoder
from gamesolve._tables.files.stamp import Stamp, stamp_of
from gamesolve._tables.options import DiskOptions
from gamesolve._tables.solved import (
    EXPECTATIONS,
    TABLEBASE,
    SolvedStates,
    encoded_starts,
    header_of,
    keyed_as,
)
from gamesolve._tables.staged_rules import with_stage
from gamesolve.errors import CacheError, LimitError

_SAMPLE_PLIES = 20
_SENT_STARTS = 8
_DIFFERENCES = {"stage": "another stage", "tolerance": "another tolerance or exact", "starts": "other starts"}


def build_in_folder(
    rules: Rules,
    states: Iterable[Any],
    max_states: int,
    meter: Meter,
    engine: EngineName,
    threads: int,
    options: DiskOptions,
    tolerance: float | None = None,
) -> SolvedStates:
    def solve(rules: Rules, starts: Sequence[Any], is_again: bool) -> SolvedStates:
        build = _Build(rules, starts, max_states, meter, engine, threads, options, tolerance)
        return rules.keeping(starts[0], build.table, is_again)

    with contextlib.suppress(MemoryError):
        return from_starts(Keying(rules), states, max_states, Meter(), solve)
    raise LimitError("the machine ran out of memory; lower memory_mb, and the same call goes on")


@attrs.define
class _Build:
    _rules: Rules
    _starts: Sequence[Any]
    _max_states: int
    _meter: Meter
    _engine: EngineName
    _threads: int
    _options: DiskOptions
    _tolerance: float | None
    _header: dict[str, Any] = attrs.field(init=False)
    _first_id: object = attrs.field(init=False)

    def table(self, starts_again: bool) -> SolvedStates:
        rules, starts, path = self._rules, self._starts, self._options.folder
        stamp, self._first_id = stamp_of(rules, starts), shared_id(rules, starts[:_SENT_STARTS])
        self._header = header_of(rules, stamp, TABLEBASE if rules.chances is None else EXPECTATIONS)
        self._header["build"] = {"stage": self._stage_id(), "tolerance": self._tolerance}
        self._header["build"]["starts"] = self._starts_id(rules)
        try:
            if not is_finished(path):
                encoded = self._storable_starts()
                with contextlib.closing(Folder(path)) as folder:
                    if not os.path.exists(folder.table):
                        self._go_on(folder, encoded, starts_again)
                    self._require_same(open_table(path).header)
                    folder.clear()
        except (OSError, CacheError) as failure:
            error = failure.__cause__ if isinstance(failure, CacheError) else failure
            if not isinstance(error, OSError) or error.errno is None or isinstance(error, ConnectionError):
                raise  # It is not about the disk.
            raise CacheError(
                f"cannot build in the folder {path}: {error.strerror}; once that is put right, the same call "
                "goes on"
            ) from error
        file = open_table(path)
        self._require_same(file.header)
        if len(file) > self._max_states:
            raise too_many_states(self._max_states)
        self._meter.nodes = len(file)
        stamps = [Stamp(**file.header["rules"]), stamp_of(rules, starts)]
        return SolvedStates(keyed_as(file.header, bound_rules(rules.game)), file, starts, stamps)

    def _stage_id(self) -> str | None:
        return None if self._options.stage is None else function_id(self._options.stage)

    def _starts_id(self, rules: Rules) -> str:
        texts = sorted(map(text_encoder(), map(rules.key_of, self._starts)))
        return hashlib.sha256(b"\n".join(texts)).hexdigest()[:32]

    def _storable_starts(self) -> tuple[bytes, int]:
        """The starts as the table will hold them. It refuses keys and states that no file could hold."""
        rules, starts = self._rules, self._starts[:_SENT_STARTS]
        coding = TextCoding(rules, starts)
        coding.column_of(starts)
        if rules.key is not None:  # Otherwise a state that is not hashable may yet bring the default key.
            coding.keys_column(keys_of(rules, sample_states(rules.guarded(starts[0]), starts, _SAMPLE_PLIES)))
        return encoded_starts(rules, self._starts)

    def _require_same(self, header: Mapping[str, Any]) -> None:
        """Raise `CacheError` unless a manifest or a table is that of this call."""
        ours, theirs, found = self._header, header.get("build", {}), None
        if header.get("kind") != ours["kind"] or ours["rules"] not in (header["rules"], theirs.get("rules")):
            has_same_game = header.get("rules", {}).get("game") == ours["rules"]["game"]
            found = "other starts, or other rules for them" if has_same_game else "other rules"
        else:
            starts = ours["build"]["starts"]
            if header.get("default_key") != ours.get("default_key"):
                starts = self._starts_id(keyed_as(header, bound_rules(self._rules.game)))
            build = {**ours["build"], "starts": starts}
            found = next(
                (text for name, text in _DIFFERENCES.items() if theirs.get(name) != build[name]), None
            )
        if found is not None:
            raise CacheError(
                f"the folder {self._options.folder} holds a build with {found}; delete it, or use another"
            )

    def _go_on(self, folder: Folder, encoded: tuple[bytes, int], starts_again: bool) -> None:
        manifest = folder.manifest()
        if manifest is not None:
            self._require_same(manifest.header)
        if manifest is None or starts_again:
            folder.commit(manifest := Manifest(self._header))
        folder.sweep()
        options, header = self._options, manifest.header
        steps = Steps(
            folder, manifest, self._meter, bytes_in(options.memory_mb), self._threads, options.executor
        )
        steps.before_stop = lambda: self._note_memos(header)
        rules = with_stage(
            bare(keyed_as(header, bound_rules(self._rules.game))), options.stage, self._starts[0]
        )
        engines = Engines(
            steps, rules, self._starts, self._engine, functools.partial(self._job, folder, header)
        )
        while True:
            try:
                return self._run(steps, engines, encoded)
            except MismatchError as error:  # Nothing that the compiled rules have found can be trusted.
                steps.manifest = Manifest(header)
                folder.commit(steps.manifest)
                engines.jit.recover(error)
            except DamagedError as error:
                if error.args[0] not in repr(steps.manifest.done):
                    raise folder.damaged(error.args[0]) from None
                steps.advance()  # The current step has made it, and so can make it again.

    def _note_memos(self, header: dict[str, Any]) -> None:
        """Rules that have filled a memo have another id, under which this process may call again."""
        with contextlib.suppress(CacheError):
            now = header_of(self._rules, stamp_of(self._rules, self._starts), header["kind"])
            header["build"]["rules"] = now["rules"]

    def _job(self, folder: Folder, header: dict[str, Any], specialisation: Any) -> Job:
        starts = self._starts[:_SENT_STARTS]
        ids = self._first_id, shared_id(self._rules, starts)
        game, stage = self._rules.game, self._options.stage
        return Job(folder.path, game, stage, starts, header, ids, specialisation, self._threads)

    def _run(self, steps: Steps, engines: Engines, encoded: tuple[bytes, int]) -> None:
        manifest = steps.manifest
        engines.begin()
        while True:
            try:
                find_all(steps, self._starts, self._max_states)
                break
            except FaultError as fault:
                engines.get_past(fault)
        is_compiled = engines.jit.executable is not None
        about: dict[str, Any]
        if self._rules.chances is None:
            settle_all(steps, is_compiled=is_compiled)
            names, about = column_names(steps), {} if manifest.counts is None else {"counts": manifest.counts}
        else:
            offer = compiled_kernels if is_compiled else engines.jit.when_due(compiled_kernels)
            about = solve_all(steps, self._tolerance, offer)
            names = ("value", "denominator") if self._tolerance is None else ("value",)
        if isinstance(coding := steps.context.coding, PackedCoding) and not has_form(coding.plan.key):
            engines.use_text()
        compact_index(steps)
        coding = steps.context.coding
        form = form_of(coding.plan.key) if isinstance(coding, PackedCoding) else ["text", manifest.key_bytes]
        self._note_memos(manifest.header)
        write_all(steps, form, names, manifest.header | about, encoded)
