"""Hot reload: watching the files, opening the project again, and telling the browser."""
