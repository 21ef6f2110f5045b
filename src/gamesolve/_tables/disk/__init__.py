"""Builds a table in a folder, within a bound on memory. See "Tables on disk" in docs/contributing.md.

Its modules need NumPy.
"""
