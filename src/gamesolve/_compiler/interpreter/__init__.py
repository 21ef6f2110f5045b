"""The abstract interpreter, which runs bytecode on shapes in place of values and emits code as it goes."""
