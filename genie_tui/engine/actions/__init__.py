"""The code that changes users' files. Only `execute` calls it."""
