"""The recipes of `train looks`."""
