"""The compiled search and its table. This code is translated together with a game's rules.

Its own arithmetic wraps around unchecked, since it works on addresses and hashes. Sums of scores are checked.
"""
