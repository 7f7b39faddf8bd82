"""The URLs of the studio."""
