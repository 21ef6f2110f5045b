"""The front end: bytecode as one small instruction set, and what is known of it without running it."""
