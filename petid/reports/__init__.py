"""Tables, plots, evidence pictures and HTML pages."""
