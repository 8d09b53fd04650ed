"""Reviewing episodes: the page, and the tables for cleaning a data set."""
