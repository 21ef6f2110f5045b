"""The compiled engine: its kernels, their memory, and the Python that drives them."""
