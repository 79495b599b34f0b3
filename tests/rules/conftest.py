import numpy as np
import pytest
from PIL import Image
from support.gcs import gcs_bucket, gcs_emulator  # noqa: F401
from typer.testing import CliRunner

from inkaudit.models.synthetic.scanner import specimen_scan
from inkaudit.models.synthetic.writers import Writer
from inkaudit.pipeline.cli import build_app


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """`scans("a1")` is the path of writer a's first signature, `scans("a2")` of the second, and so on."""
    folder = tmp_path_factory.mktemp("scans")

    def scan(name):
        path = folder / f"{name}.png"
        if not path.exists():
            trace = Writer(ord(name[0])).sign(np.random.default_rng(int(name[1:])))
            Image.fromarray(specimen_scan(trace)).save(path)
        return path

    return scan


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "references")


@pytest.fixture
def specimens_csv(tmp_path):
    def write(*rows, columns="account,signer,path"):
        path = tmp_path / f"specimens-{len(list(tmp_path.glob('specimens-*')))}.csv"
        path.write_text("\n".join([columns, *(",".join(map(str, row)) for row in rows)]))
        return path

    return write


@pytest.fixture
def command():
    def invoke(name, *arguments):
        return CliRunner().invoke(build_app([name]), [name, *map(str, arguments)], catch_exceptions=False)

    return invoke
