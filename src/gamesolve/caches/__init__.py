"""Where proven bounds are kept. Any object that follows `Cache` will do, a plain dict included."""

from gamesolve._core.cache import Cache
from gamesolve.caches._memory import LRUCache, NoCache
from gamesolve.caches._sqlite import SqliteCache

__all__ = ["Cache", "LRUCache", "NoCache", "SqliteCache"]
