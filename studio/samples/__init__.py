"""What the tools make up for an email that lacks something. A real render never uses any of it.

A *draft* is a whole context, for an email that has no fixture (`drafts`). A *stand-in* takes the
place of one missing thing, such as a helper or a variable (`stand_ins`, `previews`). Both are found
by a `Trial`, which renders the email and repairs one error at a time.
"""
