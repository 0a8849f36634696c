"""Tiles: matrices of `LANE_COUNT` columns, small enough that a chain of steps on one stays in the processor's cache."""

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._kernels.lanes import LANE_COUNT, fill_lanes, get_padded_width, load_lanes, store_lanes
from noisetrack._kernels.numerics import inline


def split_into_tiles(matrix: Array) -> Array:
    """Return the float32 (tiles, rows, LANE_COUNT) form of (rows, columns). The last column repeats as padding."""
    row_count, column_count = matrix.shape
    padded = np.pad(to_float32(matrix), ((0, 0), (0, get_padded_width(column_count) - column_count)), mode="edge")
    return to_float32(padded.reshape(row_count, -1, LANE_COUNT).swapaxes(0, 1))


@inline
def copy_tile(tile: Array, matrix: Array, first_column: int) -> None:
    """Write `tile` to the first rows of `matrix` from `first_column`, without the columns beyond its last."""
    column_count = min(LANE_COUNT, matrix.shape[1] - first_column)
    for row in range(len(tile)):
        if column_count == LANE_COUNT:
            store_lanes(matrix, row, first_column, load_lanes(tile, row, 0))
        else:
            for lane in range(column_count):
                matrix[row, first_column + lane] = tile[row, lane]


@inline
def multiply_tile(matrix: Array, tile: Array, product: Array) -> None:
    """Write (rows, inner) `matrix` times (inner, LANE_COUNT) `tile` to `product`. Two rows share each load."""
    for first_row in range(0, len(matrix), 2):
        second_row = min(first_row + 1, len(matrix) - 1)
        first_factors = matrix[first_row]
        second_factors = matrix[second_row]
        first_total = fill_lanes(0)
        second_total = fill_lanes(0)
        for k in range(len(first_factors)):
            values = load_lanes(tile, k, 0)
            first_total += first_factors[k] * values
            second_total += second_factors[k] * values
        store_lanes(product, first_row, 0, first_total)
        store_lanes(product, second_row, 0, second_total)
