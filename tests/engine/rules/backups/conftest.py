import pytest


@pytest.fixture
def box(machine):
    """A machine with a Hermes home, where the default backup roots need no one's word."""
    machine.folder("~/.hermes")
    return machine
