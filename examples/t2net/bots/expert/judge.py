"""Prices every place where a piece can be dropped.

The features and weights are those of Thiery and Scherrer's controller BCTS. Transitions between
blocks and gaps come in pairs, so they are counted as runs of gaps, at twice the weight.
"""

from t2net.bots.expert.grid import Grid, Shape

LANDING_HEIGHT = 12.63
ERODED_CELL = -6.60
ROW_RUN = 2 * 9.22
COLUMN_RUN = 2 * 19.77
HOLE = 13.08
WELL = 10.49
HOLE_DEPTH = 1.61
ROW_WITH_HOLE = 24.04

SPOILED_SHAFT = 150.0
SHAFT_ROWS = 3
"""The fewest rows that are worth filling the shaft for."""

type Option = tuple[float, float, int, int, Shape]
"""The whole cost, the move's own part of it, the blocks afterwards, the corner and the shape."""


class Judge:
    """With `shaft`, keeps the right column open, to clear several rows at once with it."""

    def __init__(self, grid: Grid, *, shaft: bool = False) -> None:
        self._grid = grid
        self._shaft = grid.right_column if shaft else 0
        self._cells = grid.cells ^ self._shaft

    def options(self, blocks: int, piece: int) -> list[Option]:
        grid, shaft, untidiness = self._grid, self._shaft, self._untidiness
        stride, ones, walls = grid.stride, grid.right_column, grid.walls
        shadow = grid.shadow(blocks)
        options = []
        for shape in grid.shapes[piece]:
            landings = grid.landings(shape, shadow)
            while landings:
                corner = landings.bit_length() - 1
                landings ^= 1 << corner
                laid = shape.bits << corner
                after = blocks | laid
                cost = LANDING_HEIGHT * (corner // stride + shape.middle)
                # Adding 1 to a full row carries into its wall bit.
                if full := (after + ones) & walls:
                    eroded = laid & (full - (full >> grid.width))
                    cost += ERODED_CELL * full.bit_count() * eroded.bit_count()
                    after = grid.without_rows(after, full)
                if laid & shaft and full.bit_count() < SHAFT_ROWS:
                    cost += SPOILED_SHAFT
                options.append((cost + untidiness(after), cost, after, corner, shape))
        return options

    def _untidiness(self, blocks: int) -> float:
        stride, cells = self._grid.stride, self._cells
        gaps = (blocks & cells) ^ cells
        run_starts = gaps ^ (gaps & gaps << 1)
        cost = ROW_RUN * run_starts.bit_count()
        wells = run_starts ^ (run_starts & gaps >> 1)
        while wells:
            cost += WELL * wells.bit_count()
            wells = wells >> stride & gaps
        if roofed := blocks >> stride & gaps:
            holes = deeper = roofed
            while deeper := deeper >> stride & gaps:
                holes |= deeper
            burden = higher = roofed << stride
            while higher := higher << stride & blocks:
                burden |= higher
            cost += (
                COLUMN_RUN * roofed.bit_count()
                + HOLE * holes.bit_count()
                + HOLE_DEPTH * burden.bit_count()
                + ROW_WITH_HOLE * ((holes + self._grid.cells) & self._grid.walls).bit_count()
            )
        return cost
