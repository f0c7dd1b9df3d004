"""The study's hand-made leaf. `leaf.py` is its face, and `kernel.py` adds up its features."""
