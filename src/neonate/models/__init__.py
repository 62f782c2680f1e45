"""Backbones, heads and starting weights."""
