import json
import re
import runpy
import socket
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml
from sqlfluff.core import Linter
from support.documents import marked_page

from inkaudit.models.synthetic.cash_letter import CheckItem, cash_letter_bytes, group4
from inkaudit.pipeline.job.cluster_runner import split_beam_options
from inkaudit.pipeline.job.driver import run
from inkaudit.schemas.reviews import ALL_TABLES
from inkaudit.schemas.tables import description

DEPLOY = Path(__file__).parents[2] / "deploy"
DRY_RUN = [
    "--runner=DataflowRunner",
    "--project=example-project",
    "--region=us-east1",
    "--temp_location=gs://example-staging/temp",
    "--template_location=gs://example-staging/template",
    "--sdk_container_image=example/inkaudit:1",
    "--dry_run=true",
    "--no_auth",
]


@pytest.fixture(scope="module")
def launcher():
    return runpy.run_path(str(DEPLOY / "dataflow/launch.py"))


@pytest.fixture
def network_calls(monkeypatch):
    """Refuses and records them, since Beam passes over some failures."""
    calls = []

    def refuse(*arguments, **options):
        calls.append(arguments)
        raise OSError("this test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return calls


def step_names(result):
    return {step.unique_name for step in result.job.proto_pipeline.components.transforms.values()}


def test_the_template_holds_the_graph_and_a_later_run_closes_it(launcher, tmp_path, network_calls, monkeypatch):
    letter, output = tmp_path / "letter", tmp_path / "audit"
    letter.write_bytes(cash_letter_bytes([CheckItem("1", Decimal(5), group4(marked_page()))]))
    arguments = [f"--input={letter}", f"--output={output}", *DRY_RUN]
    result = launcher["launch"](arguments)
    assert {"ReadPages", "LocateSignatures", "Vote", "WriteTables"} <= step_names(result)
    assert b"example/inkaudit:1" in result.job.proto_pipeline.SerializeToString()
    assert not network_calls
    assert not list(output.glob("runs/**/*.parquet"))

    monkeypatch.undo()
    assert run(letter, output=output, workers=1).resumed
    assert pq.read_table(output / "runs").num_rows == pq.read_table(output / "documents").num_rows == 1


def test_a_launch_with_nothing_new_still_writes_a_graph(launcher, tmp_path, network_calls):
    (tmp_path / "Thumbs.db").write_bytes(b"stray")
    result = launcher["launch"]([f"--input={tmp_path}", f"--output={tmp_path / 'audit'}", *DRY_RUN])
    assert "NothingNew" in step_names(result)
    assert not network_calls


def test_every_parameter_of_the_template_is_understood(launcher):
    names = [each["name"] for each in json.loads((DEPLOY / "dataflow/metadata.json").read_text())["parameters"]]
    _, left = launcher["parser"]().parse_known_args([f"--{name}=2027-01-04" for name in names])
    assert left == ["--sdk_container_image=2027-01-04"]


def test_beam_knows_every_option_that_the_examples_pass():
    flink = yaml.safe_load((DEPLOY / "flink/compose.yaml").read_text())["services"]["driver"]["entrypoint"][2:]
    nightly = re.findall(r'^    "(--.*)",$', (DEPLOY / "nightly/main.tf").read_text(), re.M)
    for options in (flink, nightly):
        for_beam = [re.sub(r"\$\{.*\}", "1", each) for each in options[options.index(_runner_of(options)) + 1 :]]
        assert len(for_beam) > 5
        assert split_beam_options(for_beam) == ([], for_beam)


def _runner_of(options):
    return next(option for option in options if option.startswith("--runner="))


def test_the_image_boots_with_the_beam_that_it_installs():
    assert f"apache/beam_python3.11_sdk:{version('apache-beam')} " in (DEPLOY / "Dockerfile").read_text()


def test_bigquery_statements_parse_and_hold_every_column():
    generator = runpy.run_path(str(DEPLOY / "bigquery_tables.py"))
    statements = generator["statements"]("gs://audit/tables/", "example-project.audit", "gs://evidence")
    for statement, (name, schema) in zip(statements, ALL_TABLES.items(), strict=True):
        parsed = Linter(dialect="bigquery").parse_string(statement)
        assert not parsed.violations
        columns = [column.segments[0].raw.strip("`") for column in parsed.tree.recursive_crawl("column_definition")]
        assert columns == [*schema.names, "business_date"]
        assert all(description(field) in statement for field in schema)
        assert f'"gs://{"evidence" if name == "evidence" else "audit/tables"}/{name}/*.parquet"' in statement
    for column in ("`amount` NUMERIC", "`thumbnail` BYTES", "`contributions` ARRAY<STRUCT<`feature` STRING, `value` F"):
        assert column in "".join(statements)
