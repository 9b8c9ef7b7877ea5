"""Reads a user's product file. It is read as nodes, so that each mistake has a line."""

from functools import lru_cache
from typing import Any

from yaml import MappingNode, Node, SequenceNode

from genie_tui.engine.catalog.loosening import refuse_loosening
from genie_tui.engine.catalog.model import ProductFile
from genie_tui.engine.catalog.schema import Flaw, Keys, parse_product
from genie_tui.engine.errors import BadInput
from genie_tui.engine.settings.document import compose, merged
from genie_tui.engine.system.host import Host
from genie_tui.engine.text import show

_MOST_VALUES = 5000
_DEEPEST = 8


@lru_cache(maxsize=64)  # every scan asks again
def read_products(path: str, text: str, host: Host) -> tuple[ProductFile, ...]:
    """One product for each YAML document. Raises `BadInput` naming file and line."""
    products, lines = [], dict[Keys, int]()
    try:
        for top in compose(path, text):
            lines = {(): top.start_mark.line + 1}
            products.append(parse_product(_plain(top, (), lines), from_user=True))
            refuse_loosening(products[-1], host)
    except Flaw as flaw:
        known = (flaw.keys[:length] for length in range(len(flaw.keys), -1, -1))
        line = next(lines[keys] for keys in known if keys in lines)
        raise BadInput(f"{show(path)}, line {line}: {flaw.why}") from None
    except ValueError as error:
        raise BadInput(f"{show(path)}, {error}") from None
    return tuple(products)


def _plain(node: Node, keys: Keys, lines: dict[Keys, int]) -> Any:
    """Lists, mappings and text as it was typed: `2024` and `~` are names here, not a number and a null."""
    if len(keys) > _DEEPEST or len(lines) > _MOST_VALUES:
        raise Flaw(keys, f"a product file may have {_MOST_VALUES:,} values, nested {_DEEPEST} deep")
    if isinstance(node, SequenceNode):
        lines |= {(*keys, at): item.start_mark.line + 1 for at, item in enumerate(node.value)}
        return [_plain(item, (*keys, at), lines) for at, item in enumerate(node.value)]
    if not isinstance(node, MappingNode):
        return node.value or None
    mapping: dict[str, Any] = {}
    for key, value in merged(node):
        name = key.value.strip().lower().replace("-", "_")
        lines[*keys, name] = key.start_mark.line + 1
        if name in mapping:
            raise Flaw((*keys, name), f"'{show(name)}' is there twice; start each new place with '- '")
        mapping[name] = _plain(value, (*keys, name), lines)
    return mapping
