"""The game: boards and their lanes, a move, the seeded draws, positions and whole games."""
