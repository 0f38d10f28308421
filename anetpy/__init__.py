"""Game networking for Python."""
