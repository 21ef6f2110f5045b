"""Translates the bytecode of ordinary Python functions into one LLVM function over 64-bit words.

Every call is inlined, and whatever is known before the search starts (the game, its fields, module
constants) is worked out by Python itself. What is not on the allow-list is refused, and what would
leave 64 bits or raise an exception stops the native code with a fault.
"""
