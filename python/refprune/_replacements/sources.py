"""The files of Numba that each replacement was written for. With any other, it stays out."""

import hashlib
from pathlib import Path

_TYPING = ["core/typeinfer.py", "core/types/functions.py"]
# src/options.rs has these names too, for REFPRUNE_SKIP.
WRITTEN_FOR = {
    "generators": [
        "core/generators.py",
        "core/lowering.py",
        "core/postproc.py",
        "core/callconv.py",
        "core/callwrapper.py",
        "core/base.py",
        "core/pythonapi.py",
        "core/datamodel/models.py",
        "cpython/iterators.py",
        *_TYPING,
    ],
    "zip": ["cpython/iterators.py"],
    "exceptions": ["core/callconv.py", "core/lowering.py", "core/pythonapi.py", *_TYPING],
    "handlers": ["core/callconv.py", "core/lowering.py"],
    "lists": ["cpython/listobj.py", *_TYPING],
    "reductions": ["parfors/parfor_lowering.py", "core/lowering.py"],
}
KEYING = ["core/caching.py"]
"""It asks for the key of a cache entry only after it has loaded the extensions."""

# How the SHA-256 of each version begins, in the releases that src/numba/release.rs lists.
_VERSIONS = {
    "core/base.py": "063ee28d71 c737805b29 e888ff1a66",
    "core/caching.py": "026f46d868 d1e800de60 cab574baab",
    "core/callconv.py": "5e403123a9 8242ebfa01 df329882bb",
    "core/callwrapper.py": "471695fa9f",
    "core/datamodel/models.py": "2b1b0ff329 c6c8132a7b f4f8e41372",
    "core/generators.py": "2ac1d81fb7",
    "core/lowering.py": "bbf4b67c29 3a8917da6d",
    "core/postproc.py": "d83593cf83",
    "core/pythonapi.py": "cbc053103e e782542b58 3352a9054c e8dc798373 62e3d815e9",
    "core/typeinfer.py": "d2cee866d5",
    "core/types/functions.py": "1771d7e383 1d4794478b ee70a2f9d9",
    "cpython/iterators.py": "8d559fcb3a 59ec6c49c2",
    "cpython/listobj.py": "7df3d141c9 3eaf211d0a 34f0336f3f",
    "parfors/parfor_lowering.py": "d119859b19",
}


def are_known(files: list[str]) -> bool:
    import numba

    def is_known(file: str) -> bool:
        try:
            source = Path(numba.__file__).parent.joinpath(file).read_bytes()
        except OSError:
            return False
        return hashlib.sha256(source).hexdigest()[:10] in _VERSIONS[file].split()

    return all(map(is_known, files))
