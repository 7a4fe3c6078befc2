"""`train catdog`."""
