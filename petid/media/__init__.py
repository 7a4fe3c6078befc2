"""Find and decode photos."""
