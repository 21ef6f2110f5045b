"""Built-in functions, methods and collections, written in the Python that compiles.

They are translated, never run. A test such as `isinstance(x, str)` is settled while translating, so only the
branch that applies has to compile.
"""
