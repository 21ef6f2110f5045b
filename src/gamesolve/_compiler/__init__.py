"""Translates the bytecode of ordinary Python functions into machine code. See docs/contributing.md.

It gives Python's result or none. What it cannot match is refused, and what would raise an exception stops
the machine code with a fault. It knows no game.
"""
