"""What a server keeps between two starts: sessions, its certificates, and whether tablets are served.

These belong to one computer, so they lie beside the casebook, and no backup or export holds them.
"""

from pathlib import Path


def server_folder(casebook: Path) -> Path:
    return casebook.absolute().with_name(f".{casebook.name}-server")
