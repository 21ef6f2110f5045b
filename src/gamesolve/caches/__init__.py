"""Where proven bounds are kept. Any object that follows `Cache` will do, a plain dict included."""

from gamesolve.caches._memory import LRUCache, NoCache
from gamesolve.caches._protocol import Cache

__all__ = ["Cache", "LRUCache", "NoCache"]
