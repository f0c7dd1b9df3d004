"""Statistics of cohorts, and probes of the leaf and the search."""
