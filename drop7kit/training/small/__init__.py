"""Training the smallest leaf from nothing. It needs only numba, and repeats to the bit."""
