"""What the tools make up for an email that has no fixture, or lacks a helper."""
