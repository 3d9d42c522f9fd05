"""File helpers: atomic writes, SHA-256 digests, new names, and the cache folder."""

import hashlib
import os
import time
import uuid
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    return Path(os.environ.get("UDSR_CACHE_DIR") or platformdirs.user_cache_dir("udsr"))


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file whole."""
    data = content.encode() if isinstance(content, str) else content
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def new_name(label: str) -> str:
    """For a folder. It sorts by its time, and no other process draws it."""
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{label}_{uuid.uuid4().hex[:6]}"
