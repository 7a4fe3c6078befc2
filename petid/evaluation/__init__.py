"""Metrics, and protocols that go through the serving path."""
