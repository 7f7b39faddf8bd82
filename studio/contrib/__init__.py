"""mailstudio inside an application: its own templates, catalogues, settings and commands."""
