"""A pet's looks: its head and its coat. They help to find a pet, and never name it."""
