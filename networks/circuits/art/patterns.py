"""The built-in binary patterns, one a row: a noisy alphabet, and the nested sequence."""

from string import ascii_uppercase

import numpy as np

from networks.circuits.art.parameters import Art

_FONT = """
.###. ####. .#### ####. ##### ##### .#### #...# ##### ..### #...# #.... #...#
#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ...#. #..#. #.... ##.##
##### ####. #.... #...# ####. ####. #..## ##### ..#.. ...#. ###.. #.... #.#.#
#...# #...# #.... #...# #.... #.... #...# #...# ..#.. #..#. #..#. #.... #...#
#...# ####. .#### ####. ##### #.... .###. #...# ##### .##.. #...# ##### #...#

#...# .###. ####. .###. ####. .#### ##### #...# #...# #...# #...# #...# #####
##..# #...# #...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#.
#.#.# #...# ####. #.#.# ####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#..
#..## #...# #.... #..#. #..#. ....# ..#.. #...# .#.#. ##.## .#.#. ..#.. .#...
#...# .###. #.... .##.# #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. #####
"""


def _parse_glyph(rows: tuple[str, ...]) -> np.ndarray:
    return np.array([character == "#" for character in "".join(rows)])


_GLYPHS = [
    rows
    for band in _FONT.split("\n\n")
    for rows in zip(*map(str.split, band.strip().splitlines()), strict=True)
]
LETTERS = dict(zip(ascii_uppercase, map(_parse_glyph, _GLYPHS), strict=True))

# D lies inside C, and C and B inside A. B and C are disjoint, and |D| < |B| < |C|.
_SPANS = {"A": (0, 25), "B": (0, 5), "C": (10, 25), "D": (23, 25)}
NESTED = np.array([np.isin(np.arange(25), range(*_SPANS[name])) for name in "ABCAD"])


def create_patterns(parameters: Art, rng: np.random.Generator) -> np.ndarray:
    if parameters.patterns == "nested":
        return NESTED
    clean = np.tile(list(LETTERS.values())[: parameters.letters], (parameters.copies, 1))
    return clean ^ (rng.random(clean.shape) < parameters.noise)
