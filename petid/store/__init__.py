"""The SQLite file of records, photos and derived data."""
