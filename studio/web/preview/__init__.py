"""One email as the page shows it: its render, its fixtures and the content of each tab."""
