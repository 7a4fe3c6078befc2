"""`train locator`."""
