"""Results in the formats of other tools. In each, a user's text stays text."""
