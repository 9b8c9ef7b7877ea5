import random
from fnmatch import fnmatchcase

from genie_tui.engine.system.globs import Globs


def test_among_gives_just_the_names_that_fnmatch_accepts():
    chance = random.Random(1)
    pieces = ["a", "b", ".", "1", "\n", "*", "?", "[0-9]", "[!a]"]
    matched = 0
    for _ in range(500):
        globs = ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(chance.randint(0, 6))]
        names = ["".join(chance.choices("ab.1\n", k=chance.randint(1, 6))) for _ in range(40)]
        expected = [name for name in names if any(fnmatchcase(name, glob) for glob in globs)]
        assert Globs(globs).among(names) == expected, globs
        matched += len(expected)
    assert matched > 1000
