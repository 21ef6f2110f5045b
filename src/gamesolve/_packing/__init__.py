"""Values as canonical words, and back. It needs no compiler."""
