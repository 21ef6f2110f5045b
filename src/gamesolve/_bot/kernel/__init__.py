"""The nodes and the transposition table that a bot's searches work on when they are compiled."""
