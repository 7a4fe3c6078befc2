"""Find, assess, describe and compare dogs' noses."""
