"""`genie_tui.engine` as a library."""

import ast
import importlib
import inspect
import pkgutil
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest

from genie_tui import engine
from genie_tui.engine import facade

IMPORT_EVERYTHING = """
import importlib, pkgutil, sys
sys.modules["textual"] = sys.modules["rich"] = None  # importing either now fails
import genie_tui.engine
for module in pkgutil.walk_packages(genie_tui.engine.__path__, "genie_tui.engine."):
    importlib.import_module(module.name)
from genie_tui.engine import *
assert callable(survey) and callable(execute)
"""


def test_the_whole_engine_imports_without_textual_or_rich():
    ran = subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(engine, "Planner")


def test_the_example_in_the_docstring_frees_space(machine):
    cache = machine.file("~/.cache/pip/http/a", 1 << 16, days=30)
    thesis = machine.file("~/thesis.tex", days=30)
    machine.ahead = 30 * 86400
    names = {name: getattr(engine, name) for name in engine.__all__}
    names["Host"] = SimpleNamespace(detect=machine.host)  # never the real machine

    exec(textwrap.dedent(engine.__doc__.split("\n\n")[1]), names)

    assert names["report"].complete
    assert not cache.exists()
    assert thesis.exists()


def test_a_named_path_goes_through_the_same_names(machine):
    image, session = machine.file("/srv/old.iso", days=30), machine.session()
    assert engine.execute(session, engine.plan_paths(session, [str(image)])).complete
    assert not image.exists()


@pytest.mark.parametrize("name", [one.name for one in pkgutil.iter_modules(facade.__path__)])
def test_a_facade_loads_what_it_tells_the_type_checker(name):
    module = importlib.import_module(f"{facade.__name__}.{name}")
    (block,) = (node for node in ast.parse(inspect.getsource(module)).body if isinstance(node, ast.If))
    told = {}
    exec(ast.unparse(block.body), {}, told)
    table = ast.literal_eval(block.orelse[0].value.args[0])
    assert {one: getattr(module, one) for names in table.values() for one in names.split()} == told
