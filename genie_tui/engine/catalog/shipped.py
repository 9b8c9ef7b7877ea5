"""The product files that come with genie."""

import json
import os
from functools import cache
from typing import Any

from genie_tui.engine.catalog.index import Catalog
from genie_tui.engine.catalog.schema import parse_product

_DATA = os.path.join(os.path.dirname(__file__), "data")


def documents() -> dict[str, Any]:
    """Each file's name and plain contents. A build saves them as JSON, which loads many times faster."""
    try:
        parsed: dict[str, Any] = json.loads(__spec__.loader.get_data(f"{_DATA}/parsed.json"))  # type: ignore[union-attr]
    except OSError:
        return parse_files()
    return parsed


def parse_files() -> dict[str, Any]:
    from importlib import resources

    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = sorted((resources.files(__package__) / "data").iterdir(), key=lambda file: file.name)
    return {file.name: yaml.load(file.read_bytes(), loader) for file in files if file.name.endswith(".yaml")}


@cache
def shipped() -> Catalog:
    return Catalog(tuple(map(parse_product, documents().values())))
