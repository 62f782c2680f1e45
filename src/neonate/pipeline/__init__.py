"""Settling a recipe against the data, and running it into a folder."""
