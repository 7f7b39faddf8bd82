"""The source map: which file and line wrote each part of an email, and which branches it showed.

It is made for tools, by running the email a second time with marks in its templates' text
(`marks`, `rerun`). The marks are then laid over the real output (`output`), which they never touch.
"""
