"""The guard against LLVM's loop bug."""

import pytest

from gamesolve import CompileError
from gamesolve._compiler.backend import llvm, machine_code


@pytest.mark.skipif(llvm.llvm.llvm_version_info[0] != 22, reason="the bug is LLVM 22's")
def test_nothing_is_compiled_once_the_guard_has_no_effect(monkeypatch):
    check = machine_code._check_guard.__wrapped__
    check(llvm)
    monkeypatch.setattr(llvm.llvm, "set_option", lambda *_: None)
    with pytest.raises(CompileError, match="miscompiles loops"):
        check(llvm)
