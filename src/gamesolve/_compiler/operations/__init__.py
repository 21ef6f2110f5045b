"""Python's operators and built-ins on each kind of shape: the primitives under the prelude."""
