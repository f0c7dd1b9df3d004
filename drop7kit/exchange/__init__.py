"""Exchanging work with the study: its rounds, its protocol and its files of results."""
