"""Counts the arrays and maps in MessagePack without decoding it.

An empty one takes a byte there, and some 70 once it is decoded.
"""

import re

_HEADS = bytes([*range(0x80, 0xA0), *range(0xDC, 0xE0)])
_HEAD_SIZES = {0xDC: 3, 0xDD: 5, 0xDE: 3, 0xDF: 5}
# For strings, bytes and extensions: the size of the length, and of what it leaves out.
_SIZED = {0xC4: (1, 0), 0xC5: (2, 0), 0xC6: (4, 0), 0xC7: (1, 1), 0xC8: (2, 1), 0xC9: (4, 1)}
_SIZED |= {0xD9: (1, 0), 0xDA: (2, 0), 0xDB: (4, 0)}
_FIXED = {0xCB: 8, 0xCA: 4, 0xCC: 1, 0xCD: 2, 0xCE: 4, 0xCF: 8, 0xD0: 1, 0xD1: 2, 0xD2: 4, 0xD3: 8}
_FIXED |= {0xA0 + length: length for length in range(32)}
_FIXED |= {0xD4 + power: 1 + 2**power for power in range(5)}
_SCALARS = rb"(?s)(?:[\x00-\x7f\xc0-\xc3\xe0-\xff]++|%s)*+" % b"|".join(
    rb"\x%x.{%d}" % pair for pair in _FIXED.items()
)


def has_more_containers(packed: bytes, limit: int) -> bool:
    """Tell whether there are more than `limit`."""
    if len(packed) - len(packed.translate(None, _HEADS)) <= limit:
        return False
    skip_scalars = re.compile(_SCALARS).match
    count = at = 0
    while count <= limit and (scalars := skip_scalars(packed, at)) and scalars.end() < len(packed):
        at = scalars.end()
        if (head := packed[at]) in _SIZED:
            width, extra = _SIZED[head]
            at += 1 + width + extra + int.from_bytes(packed[at + 1 : at + 1 + width])
        else:
            at += _HEAD_SIZES.get(head, 1)
            count += 1
    return count > limit
