import os
import tempfile
from pathlib import Path

import pytest

# Set before any import, so that no Google client looks for credentials or a metadata server.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["CLOUDSDK_CONFIG"] = tempfile.mkdtemp(prefix="no-gcloud-")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def models():
    from inkaudit.models.bundle import load_models

    return load_models()
