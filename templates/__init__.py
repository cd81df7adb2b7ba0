"""The Jinja templates of treecompile, one folder a target."""
