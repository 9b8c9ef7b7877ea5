import pytest

from genie_tui.engine.catalog.places import Places, parse_place, shipped_places

ROW = {"paths": ["~/x"], "class": "cache", "verdict": "auto", "what": "x", "consequence": "X."}
ANCHORS = {"$CACHE": "~/.cache", "$HERMES": "~/.hermes", "$VELLUM": "/workspace", "**": "/srv/project"}


def test_every_shipped_place_loads_and_is_found_at_each_of_its_paths(machine):
    machine.folder("~/.hermes")
    machine.environ["VELLUM_WORKSPACE_DIR"] = str(machine.folder("/workspace"))
    places, patterns = Places(machine.host()), []
    for place in shipped_places():
        assert place.what and place.consequence.endswith(".")
        for pattern in place.paths:
            anchor, slash, rest = pattern.partition("/")
            path = str(machine.path(ANCHORS.get(anchor, anchor) + slash + rest.replace("*", "q")))
            assert place in [match.place for match in places.matches(path) if match.path == path], pattern
            assert place.ruling(path).verdict != "auto"
            patterns.append(pattern)
    assert len(patterns) == len(set(patterns))


@pytest.mark.parametrize(
    "change",
    [{"colour": "red"}, {"verdict": "maybe"}, {"paths": ["x"]}, {"paths": ["~/*"]}, {"class": "log"}],
)
def test_a_bad_row_is_an_error(change):
    parse_place(ROW)
    with pytest.raises((TypeError, ValueError)):
        parse_place(ROW | change)
