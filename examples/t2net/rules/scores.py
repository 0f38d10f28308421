"""What a place in a ranking is worth, to a player or a team."""

PLACES_THAT_SCORE = 3


def points(place: int, entrants: int) -> int:
    """Return the points for a place, counted from 0: 3, 2 and 1, or less with under 3 entrants."""
    return max(0, min(PLACES_THAT_SCORE, entrants) - place)
