"""One email as the page shows it: its render, its fixtures and where its parts came from."""
