"""Comparisons, the papers' tables and probes."""
