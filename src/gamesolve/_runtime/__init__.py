"""What every compiled feature shares: when to compile, programs, slices, memory, threads and spot checks."""
