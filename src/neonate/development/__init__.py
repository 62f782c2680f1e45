"""The schedule and the parts it drives. Imports nothing but torch."""
