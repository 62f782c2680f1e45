"""Plots, HTML pages and terminal text."""
