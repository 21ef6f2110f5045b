"""LLVM text to machine code. This is the only module that knows llvmlite."""

import ctypes
import functools
import os
import threading
from typing import Any, TypeVar

import llvmlite
import llvmlite.binding as llvm

from gamesolve._compiler import code_cache

_Result = TypeVar("_Result")

ENTRY = "gamesolve_entry"
# In LLVM 22 the pass that this turns off miscompiles loops in which one variable takes another's old value.
_SAFE_LOOPS = "-disable-early-taildup"

_lock = threading.RLock()


class NativeCode:
    """`call(address)` runs the text's entry function and gives its result. It releases the GIL meanwhile."""

    def __init__(self, text: str) -> None:
        with _lock:
            name = code_cache.name_for(f"{_target()} {_SAFE_LOOPS}\n{text}")
            image = code_cache.read(name)
            if image is None:
                image = _object_code(text)
                code_cache.write(name, image)
            builder = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
            self._library = builder.export_symbol(ENTRY).link(_jit(), os.urandom(8).hex())
        self.call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(self._library[ENTRY])


@functools.cache
def _target() -> tuple[str, str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _machine() -> Any:
    _, triple, cpu, features = _target()
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=2, reloc="pic", codemodel="small"
    )


@functools.cache
def _jit() -> Any:
    return llvm.create_lljit_compiler(_machine())


def _object_code(text: str) -> bytes:
    machine, module = _machine(), llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.PipelineTuningOptions(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    llvm.set_option("gamesolve", f"{_SAFE_LOOPS}=true")
    try:
        return bytes(machine.emit_object(module))
    finally:  # The option belongs to the whole process, which may use LLVM for other work.
        llvm.set_option("gamesolve", f"{_SAFE_LOOPS}=false")
