"""Generated images: flat shapes, and scenes of solid objects and materials."""
