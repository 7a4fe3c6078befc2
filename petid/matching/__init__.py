"""From prints to scores and verdicts."""
