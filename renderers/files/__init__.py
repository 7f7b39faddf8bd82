"""Reading a template folder: loaders, file names, variants, front matter and catalogues."""
