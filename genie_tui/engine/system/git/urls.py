"""The many spellings of a remote's address."""

import os
import re
from urllib.parse import unquote

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(?:[^/]*@)?(\[[^/\]]*\]|[^/:]*)(?::(\d*))?(/.*)?", re.I | re.S)
_SCP = re.compile(r"(?:[^/:]*@)?(\[[^/\]]*\]|[^/:]+):(.*)", re.S)
_SECRET = re.compile(r"(?<=://)[^/\s]*@")
_USUAL_PORTS = {"", "22", "80", "443", "9418"}


def local_path(url: str, worktree: str = "/") -> str | None:
    """The resolved path that a URL names on this machine; None if it names another machine."""
    if match := _URL.fullmatch(url):
        if match[1].lower() != "file":
            return None
        url = unquote(match[4] or "/", errors="surrogateescape").replace("\0", "")
    elif _SCP.fullmatch(url):
        return None
    return os.path.realpath(os.path.join(worktree, url))


def normalise_url(url: str, worktree: str = "/") -> str:
    """One spelling for one repository: `example.com/team/app`, or a path. It never holds a password."""
    if match := _URL.fullmatch(url):
        server, port, path = match[2], match[3] or "", match[4] or ""
    elif match := _SCP.fullmatch(url):
        server, port, path = match[1], "", match[2]
    if (local := local_path(url, worktree)) or not match:
        return _without_suffix(local or url) or "/"
    server = server.lower().removeprefix("www.") + ("" if port in _USUAL_PORTS else f":{port}")
    return f"{server}/{_without_suffix(path.lstrip('/')).lower()}"


def ssh_parts(url: str) -> tuple[str, str, str] | None:
    """The login, the port and the path of a URL that git reaches through ssh."""
    if match := _URL.fullmatch(url):
        if match[1].lower() != "ssh" or not match[4]:
            return None
        path = unquote(match[4])
        return url[match.end(1) + 3 : match.end(2)], match[3] or "", path[1:] if path[:2] == "/~" else path
    match = _SCP.fullmatch(url)
    return (url[: match.end(1)], "", match[2]) if match else None


def without_secrets(text: str) -> str:
    """A URL, or a message that quotes one, less the user name and token that it may carry."""
    return _SECRET.sub("", text)


def _without_suffix(path: str) -> str:
    return path.rstrip("/").removesuffix(".git").rstrip("/")
