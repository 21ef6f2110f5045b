"""The compiled search and tabulation. This code is translated, most of it together with a game's rules.

Its own arithmetic wraps around unchecked, since it works on addresses and hashes. Sums of scores are checked.
"""
