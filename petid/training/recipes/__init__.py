"""A folder for each task that can be trained."""
