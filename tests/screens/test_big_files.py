from tests.support.machine import MIB
from tests.support.tui import browse


async def test_biggest_and_newest_with_classes_and_enter_goes_there(machine):
    machine.file("/srv/deep/down/big.log", "request\n" * (3 * MIB // 8), days=9)
    machine.file("/srv/new/fresh.iso", 2 * MIB)
    machine.file("/srv/small.txt")
    async with browse(machine, "/srv") as operator:
        await operator.press("b")
        assert operator.cursor_row.split() == [">", "3.0", "MiB", "9", "days", "log", "deep/down/big.log"]
        assert "small.txt" not in operator.text
        await operator.press("tab", "enter")
        assert "fresh.iso" in operator.cursor_row
        assert "new/fresh.iso" not in operator.cursor_row
