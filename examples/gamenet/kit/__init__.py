"""What a player's author starts from: the C header, a sample in each language, a players file."""

FILES = ("gamenet.h", "sample.c", "sample.py", "players.txt")
