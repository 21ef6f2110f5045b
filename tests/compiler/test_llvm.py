"""What the compiler needs of LLVM: a supported version, correct loops, and linking in a large process."""

import re
import sys
import tomllib
from pathlib import Path

import llvmlite
import pytest
from internals import llvm, machine_code
from processes import printed_by

from gamesolve import CompileError

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
REQUIREMENT = PROJECT["optional-dependencies"]["fast"][0]
OLDEST, TOO_NEW = map(int, re.fullmatch(r"llvmlite>=0\.(\d+),<0\.(\d+)", REQUIREMENT).groups())


@pytest.mark.parametrize("version", [f"0.{OLDEST}.0", f"0.{TOO_NEW - 1}.0rc1", f"0.{TOO_NEW - 1}.12"])
def test_the_versions_that_the_extra_allows_are_accepted(version, monkeypatch):
    monkeypatch.setattr(llvmlite, "__version__", version)
    machine_code.require_llvm()


@pytest.mark.parametrize("version", [f"0.{OLDEST - 1}.9", f"0.{TOO_NEW}.0dev0", f"1.{OLDEST}.0", "0+unknown"])
def test_other_versions_are_named_and_auto_goes_on_in_python(version, tmp_path):
    """This llvmlite has nothing but its version, so any use of it would fail for another reason."""
    (tmp_path / "llvmlite.py").write_text(f"__version__ = {version!r}")
    script = f"""
        import logging, sys, warnings
        sys.path.insert(0, {str(tmp_path)!r})
        logging.disable(), warnings.simplefilter("ignore")
        from small_games import Scatter
        from gamesolve import CompileError, LimitError, Solver
        try:
            Solver(Scatter(), engine="compiled").value((2, 1))
        except CompileError as error:
            print(error)
        solver = Solver(Scatter(), node_limit=20_000)
        while "llvmlite" not in solver.stats.engine_note:
            try:
                solver.value((40, 1))
            except LimitError:
                pass
        print(solver.value((4, 1)) == Solver(Scatter(), engine="python").value((4, 1)), solver.stats.engine)
    """
    printed = " ".join(printed_by(script, tmp_path))
    assert printed.startswith(f"llvmlite {version} is installed")
    assert printed.endswith(f'0.{OLDEST} to 0.{TOO_NEW - 1}: pip install -U "gamesolve[fast]" True python')


@pytest.mark.skipif(llvm.llvm.llvm_version_info[0] != 22, reason="the bug is LLVM 22's")
def test_nothing_is_compiled_once_the_workaround_has_no_effect(monkeypatch):
    check = machine_code._check_loop_workaround.__wrapped__
    check(llvm)
    monkeypatch.setattr(llvm.llvm, "set_option", lambda *_: None)
    with pytest.raises(CompileError, match="miscompiles loops"):
        check(llvm)


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux maps memory")
@pytest.mark.parametrize("jitlink", [True, False], ids=["as here", "as on Windows"])
def test_code_finds_its_constants_in_a_large_process(jitlink, tmp_path):
    """The code fits in a gap between earlier mappings, and the table only beyond a mapping of 5 GB."""
    script = f"""
        import ctypes, mmap
        from internals import llvm
        llvm.JITLINK = {jitlink}
        code = llvm.object_code('''
            @table = private constant {{i64, [500000 x i64]}} {{i64 7, [500000 x i64] zeroinitializer}}
            define i64 @entry(i64 %index) nounwind {{
                %address = getelementptr i64, ptr @table, i64 %index
                %word = load i64, ptr %address
                ret i64 %word
            }}''')
        kept = []
        for _ in range(10):
            gap = mmap.mmap(-1, 1 << 16)
            kept.append(mmap.mmap(-1, 5 << 30, flags=mmap.MAP_PRIVATE, prot=0))
            gap.close()
            address, library = llvm.link(code, "entry")
            kept.append(library)
            print(ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)(0))
    """
    assert printed_by(script, tmp_path) == ["7"] * 10


def test_code_for_another_linker_is_not_taken_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMESOLVE_CACHE_DIR", str(tmp_path))
    text = "define i64 @gamesolve_entry(i64 %x, ptr %data) { ret i64 %x }"
    machine_code.NativeCode(text)
    monkeypatch.setattr(llvm, "JITLINK", not llvm.JITLINK)
    machine_code.NativeCode(text)
    assert len(list(tmp_path.iterdir())) == 2
