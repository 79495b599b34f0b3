import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_message_on_the_errors_page_is_one_that_the_code_gives():
    files = [file for name in ("schemas", "models", "transforms", "pipeline") for file in (ROOT / name).rglob("*.py")]
    code = re.sub(r'"\s*\n\s*f?"', "", "\n".join(file.read_text() for file in files))
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/errors.md").read_text(), re.M)
    quoted = [words for row in rows for words in re.findall("`(.*?)`", row)]
    assert len(quoted) > 50
    assert [words for words in quoted if words not in code] == []
