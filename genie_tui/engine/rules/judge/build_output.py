"""Build output and tool caches that come back from the project files beside them."""

import os
import stat

from genie_tui.engine.system.paths import look
from genie_tui.engine.telltales import TOOL_CACHES

# For each kind of project: its files, the most telling first, each with the command that rebuilds.
_NODE = {
    "pnpm-lock.yaml": "pnpm install",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
    "package.json": "npm install",
}
_PYTHON = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "Pipfile": "pipenv install",
    "requirements.txt": "pip install -r requirements.txt",
    "pyproject.toml": "pip install -e .",
    "setup.py": "pip install -e .",
}
_GRADLE = dict.fromkeys(("build.gradle", "build.gradle.kts", "settings.gradle"), "gradle build")
_WEB_BUILD = {"package.json": "npm run build"}

# `build`, `dist` and `vendor` are left out on purpose: people keep their own files under those names.
_REBUILT_BY: dict[str, dict[str, str]] = {
    "node_modules": _NODE,
    "target": {"Cargo.toml": "cargo build", "pom.xml": "mvn package", "build.sbt": "sbt compile"},
    ".venv": _PYTHON,
    "venv": _PYTHON,
    ".tox": dict.fromkeys(("tox.ini", "pyproject.toml", "setup.cfg"), "tox"),
    ".nox": {"noxfile.py": "nox"},
    ".gradle": _GRADLE,
    ".dart_tool": {"pubspec.yaml": "dart pub get"},
    ".zig-cache": {"build.zig": "zig build"},
    "_build": {"mix.exs": "mix compile", "dune-project": "dune build"},
    **dict.fromkeys((".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache"), _WEB_BUILD),
}
_BYTECODE = "Python compiles it again from the source beside it."


def how_to_rebuild(path: str) -> str | None:
    """The sentence that says how a path comes back; None unless something beside it can rebuild it."""
    parent, name = os.path.split(path)
    info = look(path)
    if not info:
        return None
    if not stat.S_ISDIR(info.st_mode):
        return _BYTECODE if name.endswith(".pyc") and look(path.removesuffix("c")) else None
    if name in TOOL_CACHES:
        return f"{TOOL_CACHES[name]} makes it again on its next run."
    if name == "__pycache__":
        return _BYTECODE if _only_bytecode(path) else None
    recipes = _PYTHON if name.endswith(".egg-info") else _REBUILT_BY.get(name, {})
    if name in (".venv", "venv") and not look(os.path.join(path, "pyvenv.cfg")):
        return None
    for project_file, command in recipes.items():
        if os.path.isfile(os.path.join(parent, project_file)):
            return f"`{command}` makes it again from {project_file}."
    return None


def _only_bytecode(folder: str) -> bool:
    """Python ignores cached bytecode whose source has gone, so none of it is ever the only copy in use."""
    try:
        return all(name.endswith((".pyc", ".pyo", ".nbi", ".nbc")) for name in os.listdir(folder))
    except OSError:
        return False
