"""Print the BigQuery statements that define the audit tables as external tables, from their Arrow schemas.

python deploy/bigquery_tables.py gs://example-audit/tables example-project.audit | bq query --nouse_legacy_sql
"""

import argparse
import json
import re

import pyarrow as pa

from inkaudit.schemas.reviews import ALL_TABLES
from inkaudit.schemas.tables import PARTITION, description

SIMPLE_TYPES = (
    (pa.types.is_string, "STRING"),
    (pa.types.is_binary, "BYTES"),
    (pa.types.is_boolean, "BOOL"),
    (pa.types.is_integer, "INT64"),
    (pa.types.is_floating, "FLOAT64"),
    (pa.types.is_decimal, "NUMERIC"),
    (pa.types.is_date, "DATE"),
    (pa.types.is_timestamp, "TIMESTAMP"),
)


def statements(output: str, dataset: str, evidence: str | None = None) -> list[str]:
    folders = {"evidence": evidence or output}
    return [
        external_table(f"{dataset}.{name}", schema, f"{folders.get(name, output).rstrip('/')}/{name}")
        for name, schema in ALL_TABLES.items()
    ]


def external_table(name: str, schema: pa.Schema, folder: str) -> str:
    columns = ",\n".join(
        f"  `{field.name}` {sql_type(field.type)} OPTIONS (description = {_text(description(field))})"
        for field in schema
    )
    return f"""CREATE OR REPLACE EXTERNAL TABLE `{name}` (
{columns}
)
WITH PARTITION COLUMNS ({PARTITION} DATE)
OPTIONS (
  description = {_text(description(schema))},
  format = "PARQUET",
  uris = [{_text(f"{folder}/*.parquet")}],
  hive_partition_uri_prefix = {_text(folder)},
  enable_list_inference = TRUE
);"""


def sql_type(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"ARRAY<{sql_type(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return f"STRUCT<{', '.join(f'`{field.name}` {sql_type(field.type)}' for field in kind)}>"
    for matches, name in SIMPLE_TYPES:
        if matches(kind):
            return name
    raise ValueError(f"No BigQuery type is known for {kind}.")


def _text(words: str) -> str:
    """A JSON string is also a string literal of BigQuery."""
    return json.dumps(words, ensure_ascii=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", help="the gs:// folder given to `inkaudit run --output`")
    parser.add_argument("dataset", help="DATASET or PROJECT.DATASET")
    parser.add_argument("--evidence", help="the gs:// folder given to `inkaudit run --evidence`")
    given = parser.parse_args()
    if not all(folder.startswith("gs://") for folder in (given.output, given.evidence or given.output)):
        parser.error("BigQuery reads only gs:// folders")
    if not re.fullmatch(r"([\w.:-]+\.)?\w+", given.dataset):
        parser.error(f"{given.dataset} is not the name of a dataset")
    print("\n\n".join(statements(given.output, given.dataset, given.evidence)))


if __name__ == "__main__":
    main()
