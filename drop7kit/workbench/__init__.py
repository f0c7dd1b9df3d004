"""Notebook parameters, reports and the command line."""
