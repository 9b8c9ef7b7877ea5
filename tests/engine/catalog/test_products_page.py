import re
import runpy
from pathlib import Path

from tests.support.verdicts import ruling

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/products.md").read_text()


def test_the_page_is_what_the_catalog_says():
    assert runpy.run_path(str(ROOT / "tools/list_products.py"))["page"](PAGE) == PAGE, (
        "run tools/list_products.py"
    )


def test_its_example_works(machine):
    machine.file("/etc/genie/products/ledger.yaml", re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1])
    assert ruling(machine, machine.file("/srv/books/LEDGER_ID").parent).what == "Ledger's books"
