"""The queries, the choice of engine, and the searches in Python."""
