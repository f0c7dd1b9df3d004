"""What games show: estimates, comparisons, luck and sweeps."""
