"""The searches behind `Bot`, written once for both engines.

Python runs them as they stand, and the compiler compiles them. They import nothing of the compiler, and reach
states and the transposition table only through a `Space`.
"""
