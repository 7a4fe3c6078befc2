"""`train nose`."""
