"""Full-width expectimax over any leaf, a level of the tree at a time."""
