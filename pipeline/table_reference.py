"""Write the tables' reference from their schemas: `python -m inkaudit.pipeline.table_reference > docs/tables.md`."""

import pyarrow as pa

from ..schemas.reviews import ALL_TABLES, OUTCOMES
from ..schemas.tables import FORMAT_VERSION, PARTITION, description

INTRODUCTION = f"""\
# Tables

<!-- Generated from the schemas: python -m inkaudit.pipeline.table_reference > docs/tables.md -->

Each table is a folder of Parquet files, `DIR/<table>/{PARTITION}=YYYY-MM-DD/*.parquet`, which DuckDB, pandas and
BigQuery read as they are. `{PARTITION}` stands in the path only. [The cookbook](cookbook.md) has example queries.

- The format version is {FORMAT_VERSION}, and is in each file's metadata. Within a version, columns are only added.
- A document that is judged again keeps its `document_id` and gets a greater `run_id`, so join on both. The view
  [`outcomes`](#outcomes) picks the latest.
- `reviews` has no file until a clerk has decided something. Its view in `inkaudit query` is there from the start.
"""


def table_reference() -> str:
    sections = [_section(name, schema) for name, schema in ALL_TABLES.items()]
    note = "A view in `inkaudit query` and `inkaudit.pipeline.connect`, not a folder. "
    return "\n".join([INTRODUCTION, *sections, _section("outcomes", OUTCOMES, note)])


def _section(name: str, schema: pa.Schema, note: str = "") -> str:
    rows = (f"| `{column.name}` | {_type_words(column.type)} | {description(column)} |\n" for column in schema)
    return f"## {name}\n\n{note}{description(schema)}\n\n| Column | Type | Meaning |\n|---|---|---|\n{''.join(rows)}"


def _type_words(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"list of ({', '.join(f'{each.name} {_type_words(each.type)}' for each in kind.value_type)})"
    return str(kind).partition("[")[0].replace("128", "").replace("date32", "date")


if __name__ == "__main__":
    print(table_reference(), end="")
