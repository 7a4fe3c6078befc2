"""Label layouts, tables, splits and drawn noses."""
