"""A model folder: every weight file, and `model.json`, which names a version and each file's hash."""

import functools
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from ..schemas.errors import UsageError

if TYPE_CHECKING:
    from .locator import Locator
    from .pen import PenMatcher
    from .verifier import Verifier

SHIPPED = Path(__file__).parent / "weights"
MANIFEST = "model.json"
TEMPLATE_FORMAT = 1  # raise it when the same weights would give other templates, so that stores re-embed
WEIGHT_SUFFIXES = (".json", ".npz", ".onnx", ".safetensors")


class Manifest(BaseModel):
    format: Literal[1] = 1
    version: str
    files: dict[str, str]


class Models:
    """The networks and classifiers of one folder. Each part loads when first used."""

    def __init__(self, folder: Path) -> None:
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValidationError) as error:
            raise UsageError(
                f"{folder} is not a model folder: it has no {MANIFEST} that this release reads."
            ) from error
        found = _hashes(folder)
        if changed := sorted(name for name, digest in manifest.files.items() if found.get(name) != digest):
            raise UsageError(f"The model in {folder} is damaged: {', '.join(changed)} is missing or was changed.")
        self.folder, self.version = folder, manifest.version
        self.digest = hashlib.sha256(repr((TEMPLATE_FORMAT, self.version, found)).encode()).hexdigest()

    @functools.cached_property
    def locator(self) -> "Locator":
        from .locator import Locator

        return Locator(self.folder)

    @functools.cached_property
    def verifier(self) -> "Verifier":
        from .verifier import Verifier

        return Verifier(self.folder)

    @functools.cached_property
    def pen(self) -> "PenMatcher":
        from .pen import PenMatcher

        return PenMatcher(self.folder)


@functools.cache
def load_models(folder: str | None = None) -> Models:
    """Return the models in a folder made by `inkaudit train`, or the shipped ones. They load once in a process."""
    return Models(Path(folder) if folder else SHIPPED)


def weight_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix in WEIGHT_SUFFIXES and file.name != MANIFEST)


def seal(folder: Path, version: str) -> None:
    """Write the manifest, which makes a folder of weights a model folder."""
    (folder / MANIFEST).write_text(Manifest(version=version, files=_hashes(folder)).model_dump_json(indent=2) + "\n")


def _hashes(folder: Path) -> dict[str, str]:
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in weight_files(folder)}
