"""Small pieces of HTML and CSS syntax that several stages need."""
