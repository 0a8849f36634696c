"""Digests of source code, including all the local modules that it imports."""

import ast
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.digests import digest_file, digest_values
from noisetrack._common.files import write_text

_SOURCE_ROOT = Path(__file__).parents[2]


@cache
def digest_source(path: Path) -> str:
    """Return the digest of a source file and of all the noisetrack modules that it imports."""
    paths = find_imported_files(path, lambda imported_name, _: _find_package_file(imported_name))
    return digest_values([digest_file(imported) for imported in paths])


@cache
def _find_package_file(name: str) -> tuple[Path, ...]:
    """noisetrack's `__init__.py` files hold no logic, and the top one imports everything lazily."""
    if not name.startswith("noisetrack."):
        return ()
    path = _SOURCE_ROOT.joinpath(*name.split(".")).with_suffix(".py")
    return (path,) if path.is_file() else ()


def find_imported_files(path: Path, resolve: Callable[[str, Path], Iterable[Path]]) -> list[Path]:
    """Return `path` and the files that it imports, directly or not, in order of discovery.

    `resolve` maps an imported name, with leading dots if it is relative, and the importing file to source files.
    """
    paths = [path]
    seen = {path}
    for importer in paths:
        for name in _list_imports(importer, digest_file(importer)):
            for imported in resolve(name, importer):
                if imported not in seen:
                    seen.add(imported)
                    paths.append(imported)
    return paths


@cache
def _list_imports(path: Path, digest: str) -> list[str]:
    """The result is cached on disk, because parsing the package would cost each process 0.3 s."""
    cache_path = ensure_writable_cache() / "imports" / f"{digest}.json"
    with suppress(OSError, ValueError):
        return json.loads(cache_path.read_bytes())
    try:
        names = list(dict.fromkeys(_walk_imports(ast.parse(path.read_bytes()))))
    except OSError, SyntaxError, ValueError:
        return []
    with suppress(OSError):
        write_text(cache_path, json.dumps(names))
    return names


def _walk_imports(tree: ast.AST) -> Iterator[str]:
    """Yield each imported module, and each imported name as a possible submodule. Lazy imports are included."""
    annotation_only = {
        statement
        for node in ast.walk(tree)
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
        for statement in node.body
    }
    for node in ast.walk(tree):
        if node in annotation_only:
            continue
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (node.module or "")
            yield parent
            separator = "." if node.module else ""
            yield from (f"{parent}{separator}{alias.name}" for alias in node.names)
