"""Cat, dog or neither."""
