"""The rules and nothing else. Begin with `rules.py`."""
