"""Whole games: the graph of positions, and retrograde analysis."""
