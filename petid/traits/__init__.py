"""What a pet is known by."""
