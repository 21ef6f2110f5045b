"""The table file, and how keys, starts and the identity of the rules are written in it."""
