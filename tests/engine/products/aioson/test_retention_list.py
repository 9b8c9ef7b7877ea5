import os

import pytest

from genie_tui.engine.products.aioson.retention_list import retained

TABLE = """# Kept

| path | disposition | reason | date |
|:-----|-------------|--------|------|
| researchs/spike | retained | still comparing | 2026-10-09 |
| `.aioson/tmp/a b/` | **Retained** | a \\| b | 2026-10-09 |
| ~/.aioson/search/x | retained | | |
| researchs/old | removed | was retained for a while | 2026-10-09 |
"""


def read(machine, content):
    machine.file("/p/.aioson/context/hygiene-retention.md", content)
    kept, problem = retained(str(machine.path("/p/.aioson")), str(machine.home))
    return [path.removeprefix(str(machine.root)) for path in kept], problem


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_retained_rows_however_the_file_was_saved(machine, encoding):
    kept = ["/p/researchs/spike", "/p/.aioson/tmp/a b", "/root/.aioson/search/x"]
    assert read(machine, TABLE.replace("\n", "\r\n").encode(encoding)) == (kept, None)


def test_no_list_and_an_empty_one_are_no_problem(machine):
    assert retained(str(machine.folder("/p/.aioson"))) == ([], None)
    assert read(machine, "---\nupdated: today\n---\n# Nothing yet\n") == ([], None)


@pytest.mark.parametrize(
    "content",
    [
        b"\x80\x81 binary",
        b"| a | retained |\0\0",
        "please keep researchs/spike\n",
        TABLE + "| researchs/cut",
        TABLE + "| researchs/cut | reta",
        TABLE + "| | retained | why | when |",
        TABLE + "| researchs/x | why | retained | when |",
    ],
)
def test_a_malformed_list_is_named_and_its_sound_rows_still_count(machine, content):
    kept, problem = read(machine, content)
    assert "hygiene-retention.md" in problem
    assert ("/p/researchs/spike" in kept) == (isinstance(content, str) and content.startswith(TABLE))


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("gone", path)])
def test_something_else_in_its_place(machine, make):
    make(machine.folder("/p/.aioson/context") / "hygiene-retention.md")
    assert retained(str(machine.path("/p/.aioson")))[1]
