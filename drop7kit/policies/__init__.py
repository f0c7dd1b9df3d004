"""Who picks a column: the baselines, expectimax, the two vetoes and users' functions."""
