"""The bundled games, a module each. They use only the public API."""
