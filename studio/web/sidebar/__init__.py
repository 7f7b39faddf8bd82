"""The list of all emails, with the number of findings of each."""
