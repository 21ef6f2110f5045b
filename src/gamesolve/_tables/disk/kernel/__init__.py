"""The compiled routines of a build on disk."""
