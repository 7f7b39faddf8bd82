"""A template folder as the tools open it, and what it lacks to be adopted."""
