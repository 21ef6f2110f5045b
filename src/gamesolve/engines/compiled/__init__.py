from gamesolve.errors import CompileError


def load_engine(*args, **options):
    raise CompileError("the compiled engine is being written")
