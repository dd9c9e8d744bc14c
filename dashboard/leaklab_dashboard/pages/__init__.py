"""The dashboard's routes, one module for each part of it."""
