import re
import shutil
from pathlib import Path

import duckdb
from support.audit import ACCOUNT, contract_page, image_file, letter, put, rows

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)


def test_the_python_examples_run(specimens, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(specimens.parent, tmp_path, dirs_exist_ok=True))
    for name in ("on-file.png", "questioned.png"):
        shutil.copy(f"{ACCOUNT}.png", name)
    letter(tmp_path / "letters" / "monday.x937", [1, 2])
    put(tmp_path / "contract.tif", image_file(contract_page(ACCOUNT)))
    for example in examples("python.md", "python"):
        exec(example, {"__name__": "example"})
    expected = [f"{row['serial']},{row['reason']}" for row in rows(tmp_path / "audit")]
    assert len(expected) == 2 and Path("decisions.csv").read_text().split() == expected
    assert "page 1 Box" in capsys.readouterr().out


def test_the_operators_queries_run(judge, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole, broken = letter(tmp_path / "a.x937", [1, 2]), put(tmp_path / "broken.pdf", b"%PDF-")
    judge([whole, broken])
    again = judge(whole, rejudge=True)
    latest, troubled = (duckdb.sql(query).fetchall() for query in examples("operations.md", "sql"))
    assert sorted(row[1] == again.run_id for row in latest) == [False, True, True]
    assert [row[:2] for row in troubled] == [(str(broken), "unreadable")]
