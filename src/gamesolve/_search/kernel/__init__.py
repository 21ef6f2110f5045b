"""The compiled search, which is translated together with a game's rules."""
