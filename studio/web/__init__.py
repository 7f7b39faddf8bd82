"""The studio: a local web application that previews a folder's emails as they are edited.

The URL is the whole state of a page (`view`). A page asks for itself again whenever the URL, the
context being typed or a file (`reloading`) changes, and patches in what differs.
"""
