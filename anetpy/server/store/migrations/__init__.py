"""The changes that bring a database of any age up to date."""
