"""The adapters' rules in the Python that compiles. Importing these imports the compiler."""
