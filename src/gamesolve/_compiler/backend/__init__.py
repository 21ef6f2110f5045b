"""The back end: it writes LLVM's text, and turns that into machine code."""
