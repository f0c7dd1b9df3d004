"""The game, the fair leaf and the search, written slowly and obviously, to test the kernels by.

A board here is a tuple of seven columns, each a tuple of codes from the bottom up.
"""
