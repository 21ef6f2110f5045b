"""What every search shares: a game's rules, checks on them, options and limits."""
