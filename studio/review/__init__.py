"""`export --format html`: every email as static files, with a page for people to review them."""
