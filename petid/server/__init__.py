"""The web server around the app, and what keeps it private."""
