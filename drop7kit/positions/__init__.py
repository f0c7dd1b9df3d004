"""What a user holds: positions, their moves, notation, pictures and files."""
