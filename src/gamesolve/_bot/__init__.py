"""What is behind `Bot`: the moves at the root, the searches that share its time, and the choice of engine."""
