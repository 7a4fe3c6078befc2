"""Model folders, networks and runtimes."""
