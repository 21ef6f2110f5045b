"""What the compiler knows of a value before the code runs, and how it infers that."""
