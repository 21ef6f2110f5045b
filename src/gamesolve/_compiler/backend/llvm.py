"""Compiles LLVM text to object code, and links that. This is the only module that calls llvmlite.

It imports nothing of gamesolve's, so that it starts quickly as a script. The script takes the optimisation
level as its argument and the text as its input. It writes `settings()`, the code's SHA-256, and the code.
"""

import functools
import hashlib
import os
import sys
from typing import Any

import llvmlite
import llvmlite.binding as llvm

# In LLVM 22 the pass that this turns off miscompiles loops in which one variable takes another's old value.
_LOOP_WORKAROUND = "-disable-early-taildup"
LEVEL = 3
"""LLVM's optimisation level, from 0 to 3."""
JITLINK = sys.platform != "win32"
"""Whether to link with JITLink, which keeps the sections of an object file side by side.

Windows has only RuntimeDyld, which may put them over 2 GB apart, so there the code uses 64-bit addresses.
"""
LLVMLITE_PATH = os.path.dirname(os.path.dirname(llvmlite.__file__))


@functools.cache
def _host() -> tuple[str, str, str]:
    """Initialise LLVM, and return this machine's target triple, processor and processor features."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _code_model() -> tuple[str, str]:
    """Return the relocation model and the code model that the linker needs."""
    return ("pic", "small") if JITLINK else ("static", "jitdefault")


def settings() -> str:
    """Describe everything that object code depends on, apart from its LLVM text."""
    return f"{llvmlite.__version__} {_host()} {_code_model()} {_LOOP_WORKAROUND} {LEVEL}"


def _target_machine() -> Any:
    triple, cpu, features = _host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, min(LEVEL, 2), *_code_model())


@functools.cache
def _context() -> Any:
    """Return a context that reads opaque pointers. llvmlite 0.44 has no public way to ask for one."""
    if llvm.llvm_version_info[0] == 15:
        return llvm.ContextRef(llvm.ffi.lib.LLVMPY_ContextCreate(True))
    return llvm.create_context()


def object_code(text: str) -> bytes:
    """Optimise a module of LLVM text, and return it as an object file for this machine."""
    machine, module = _target_machine(), llvm.parse_assembly(text, _context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.PipelineTuningOptions(speed_level=LEVEL))
    passes.getModulePassManager().run(module, passes)
    llvm.set_option("gamesolve", f"{_LOOP_WORKAROUND}=true")
    try:
        return bytes(machine.emit_object(module))
    finally:  # The option belongs to the whole process, which may use LLVM for other work.
        llvm.set_option("gamesolve", f"{_LOOP_WORKAROUND}=false")


@functools.cache
def _jit() -> Any:
    return llvm.create_lljit_compiler(_target_machine(), use_jit_link=JITLINK)


def link(code: bytes, symbol: str) -> tuple[int, object]:
    """Load an object file. Return the symbol's address, and the library that keeps the code in memory."""
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(symbol)
    library = builder.link(_jit(), os.urandom(8).hex())
    return library[symbol], library


if __name__ == "__main__":
    LEVEL = int(sys.argv[1])
    sys.stdout.buffer.write(settings().encode())
    sys.stdout.buffer.flush()
    code = object_code(sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(hashlib.sha256(code).digest() + code)
