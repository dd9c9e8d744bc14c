"""Everything that a spec can name. To add one, put a module in the folder of its kind."""
