"""Speed and accuracy measurements; docs/figures.md holds their current results."""
