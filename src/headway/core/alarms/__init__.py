"""Stall and failure: one file a signal, listed in `signals.py`, under one shared threshold."""
