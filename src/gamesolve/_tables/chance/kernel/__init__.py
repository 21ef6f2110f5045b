"""The sweeps that bound expected values. Both engines run this code."""
