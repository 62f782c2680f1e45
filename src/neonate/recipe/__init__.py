"""Recipes: the schema, the built-in files, and the defaults that follow from the data."""
