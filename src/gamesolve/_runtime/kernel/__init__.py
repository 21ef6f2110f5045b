"""What every kernel is written with. A kernel is Python that is compiled, and its integers wrap around."""
