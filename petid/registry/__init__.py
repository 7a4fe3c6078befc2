"""Enrol, match, verify and audit."""
