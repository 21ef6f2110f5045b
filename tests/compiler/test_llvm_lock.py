"""Neither Ctrl-C nor a fork may leave LLVM's locks held."""

import sys

import pytest
from processes import printed_by

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="forks")

START = """
        import faulthandler, itertools, os, signal, sys, threading, time, warnings, weakref
        from internals import llvm
        from internals import Compilation, NativeCode
        faulthandler.dump_traceback_later(100, exit=True)

        def adding(n):
            return f"define i64 @gamesolve_entry(i64 %x, ptr %data) {{ %y = add i64 %x, {n} ret i64 %y }}"
"""


def test_ctrl_c_at_any_moment_is_raised_and_leaves_llvm_usable(tmp_path):
    """Code is loaded and dropped, with Ctrl-C at each call in turn. Another thread then needs the locks."""
    script = """
        def count(frame, event, _):
            global calls_left
            calls_left -= event in ("call", "c_return")
            if calls_left == 0:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        NativeCode(adding(1))
        for moment in itertools.count(1):
            calls_left = moment
            try:
                sys.setprofile(count)
                Compilation(adding(1)).result()
                sys.setprofile(None)
                break
            except KeyboardInterrupt:
                thread = threading.Thread(target=NativeCode, args=[adding(1)])
                thread.start(), thread.join()
        print(moment > 100, calls_left > 0, signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """
    assert printed_by(START + script, tmp_path) == ["True"] * 3


def test_code_that_is_dropped_is_unloaded(tmp_path):
    script = """
        libraries, link = weakref.WeakSet(), llvm.link
        llvm.link = lambda *given: (made := link(*given), libraries.add(made[1]))[0]
        kept = NativeCode(adding(1)).call
        for _ in range(20):
            NativeCode(adding(2))
        print(len(libraries) <= 3, kept(10, 0))
    """
    assert printed_by(START + script, tmp_path) == ["True", "11"]


def test_a_fork_can_compile_though_another_thread_was_compiling(tmp_path):
    script = """
        def slow_object_code(text, object_code=llvm.object_code):
            with llvm.llvm.ffi.lib._lock:
                is_inside.set()
                time.sleep(0.2)
            return object_code(text)

        NativeCode(adding(0))
        is_inside, llvm.object_code = threading.Event(), slow_object_code
        threading.Thread(target=NativeCode, args=[adding(1)]).start()
        is_inside.wait()
        warnings.simplefilter("ignore", DeprecationWarning)
        if os.fork() == 0:
            signal.alarm(60)
            print(NativeCode(adding(0)).call(10, 0), flush=True)
            os._exit(0)
        print(os.wait()[1])
    """
    assert printed_by(START + script, tmp_path) == ["10", "0"]
