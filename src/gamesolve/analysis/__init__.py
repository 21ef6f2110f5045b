"""Internal. Questions about whole games; `gamesolve` exports the public names."""
