"""What a position is worth: the fair leaf, and leaves that users write."""
