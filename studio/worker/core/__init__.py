"""The minimal worker: claim, render, send, record."""
