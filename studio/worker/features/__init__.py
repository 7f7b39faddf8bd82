"""What the queue does beyond claim, render, send and record."""
