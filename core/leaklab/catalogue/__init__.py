"""Everything that a spec can name. To add one, write its class and list it in its module."""
