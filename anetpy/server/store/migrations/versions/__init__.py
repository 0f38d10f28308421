"""One module a change, each naming the one before it. A released one is never edited."""
