"""Policies that let played-out futures overrule the reference search's column."""
