"""The audit tables. Within one format version columns are only ever added, so old and new files read together.

Every table is partitioned by `business_date`, which stands in the path and not in the files. A document judged again
keeps its `document_id` and gets another `run_id`, so tables join on both.
"""

import pyarrow as pa

FORMAT_VERSION = "1"
PARTITION = "business_date"

TEXT = pa.string()
COUNT = pa.int64()
SCORE = pa.float64()
FRACTION = pa.float32()
MONEY = pa.decimal128(18, 2)
MOMENT = pa.timestamp("us", tz="UTC")
CONTRIBUTIONS = pa.list_(pa.struct([("feature", TEXT), ("value", pa.float32())]))


def table(description: str, *columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    """Make a schema from (name, type, description) columns."""
    fields = [pa.field(name, kind, metadata={"description": words}) for name, kind, words in columns]
    return pa.schema(fields, metadata={"description": description, "format_version": FORMAT_VERSION})


def description(described: pa.Field | pa.Schema) -> str:
    """Return the sentence that describes a column or a table."""
    return described.metadata[b"description"].decode()


DOCUMENT_ID = ("document_id", TEXT, "Identifies the document, from its file's content and its position in it.")
RUN_ID = ("run_id", TEXT, "The run that wrote the row. Run identifiers sort by the time of planning.")
FILE_ID = ("file_id", TEXT, "Identifies an input file by its bytes and its manifest values.")
SOURCE = ("source", TEXT, "Absolute path or URI of the input file.")

DOCUMENTS = table(
    "One row for each input document or X9 check in each run that judged it, whatever happened to it.",
    DOCUMENT_ID,
    RUN_ID,
    FILE_ID,
    SOURCE,
    ("member", TEXT, "Name of the document's file inside a ZIP archive, else null."),
    ("position", COUNT, "Place of the document in its file, from 1."),
    ("byte_offset", COUNT, "Where an X9 check's records begin in the cash letter, else null."),
    ("pen_source", TEXT, "The pen file that the manifest attached to the document, else null."),
    ("item", TEXT, "X9 item sequence number, else null. It need not be unique."),
    ("kind", TEXT, "`check`, `contract` or `signature`; null if the document could not be read and none was given."),
    ("routing", TEXT, "Routing number of the paying bank."),
    ("account", TEXT, "Account drawn on, without spaces and dashes. Leading zeros count."),
    ("serial", TEXT, "The check's serial number."),
    ("amount", MONEY, "Amount in currency units; null if unknown."),
    (
        "document_date",
        pa.date32(),
        "The day on which specimens had to be valid: the manifest's, else the business date.",
    ),
    ("decision", TEXT, "`accept`, `review` or `reject`. A rejection is a recommendation for a person to confirm."),
    ("reason", TEXT, "Why, as one word: `matched`, `mismatch`, `unsigned`, `inconclusive`, `duplicate` and so on."),
    ("detail", TEXT, "Why, as a sentence."),
    ("return_code", TEXT, "The X9 return reason code that would apply (K, L, U or Y), else null."),
    ("score", SCORE, "From 0 to 1, for the weakest required match. Higher is more like the signer; null if none ran."),
    ("pages", COUNT, "Pages read. The back of an X9 check is not read."),
    ("signatures_found", COUNT, "Number of the document's rows in `signatures`."),
    ("duplicate_of", TEXT, "`document_id` of the first check with the same routing, account, serial and amount."),
    ("processed_at", MOMENT, "When the document was judged, in UTC."),
)

SIGNATURES = table(
    "One row for each signature found, with the comparison against the signer it matched best.",
    ("signature_id", TEXT, "Identifies the signature in one judgement of its document."),
    DOCUMENT_ID,
    RUN_ID,
    ("page", COUNT, "Page number, from 1."),
    ("x", FRACTION, "Left edge, as a fraction of the width of the page as displayed."),
    ("y", FRACTION, "Top edge, as a fraction of the height of the page as displayed."),
    ("width", FRACTION, "Width, as a fraction of the page's."),
    ("height", FRACTION, "Height, as a fraction of the page's."),
    ("confidence", FRACTION, "How sure the locator is, from 0 to 1, that this is a signature."),
    ("account", TEXT, "Account of the best matching signer; null if no comparison ran."),
    ("signer", TEXT, "The best matching signer; null if no comparison ran."),
    ("reference_id", TEXT, "That signer's best matching specimen in the reference store."),
    ("score", SCORE, "Calibrated chance, from 0 to 1, that the signer wrote it; null if no comparison ran."),
    ("method", TEXT, "`scan`, `pen` (both sides have timing) or `pen_shape` (a pen trace compared by shape alone)."),
    ("copied", pa.bool_(), "Whether it is a copy of the specimen, not a fresh signature."),
    ("cnn_score", FRACTION, "Score of the convolutional network alone."),
    ("feature_score", FRACTION, "Score of the feature classifier alone."),
    ("pen_score", FRACTION, "Score of the pen matcher alone."),
    ("blocks", COUNT, "Inked blocks that voted."),
    ("blocks_agreeing", COUNT, "Blocks that voted for the signer."),
    ("contributions", CONTRIBUTIONS, "The largest SHAP values: above zero a feature speaks for the signer."),
)

EVIDENCE = table(
    "One picture for each signature found. It can be kept elsewhere, withheld or erased while decisions stay.",
    ("signature_id", TEXT, "The row of `signatures` that is pictured."),
    DOCUMENT_ID,
    RUN_ID,
    ("thumbnail", pa.binary(), "A PNG file: the ink alone, coloured by how much it disagrees with the specimen."),
)

PARTIES = table(
    "One row for each party required on a document.",
    DOCUMENT_ID,
    RUN_ID,
    ("account", TEXT, "The party's account."),
    ("status", TEXT, "The outcome for this party alone, in the words of `documents.reason`."),
    ("signature_id", TEXT, "The signature that counts for the party, or came closest; null if there is none."),
    ("signer", TEXT, "The signer whom that signature was compared with."),
    ("score", SCORE, "Score of the party's weakest required match."),
)

FILES = table(
    "One row for each input file of each run, with its control totals.",
    FILE_ID,
    RUN_ID,
    SOURCE,
    ("member", TEXT, "Name of the file inside a ZIP archive, else null."),
    ("sha256", TEXT, "SHA-256 of the file's bytes and attached pen files; of its name, if the bytes could not be had."),
    ("size", COUNT, "Length in bytes."),
    (
        "modified",
        TEXT,
        "The storage's own stamp of the file's last change, which tells a rerun from a second delivery.",
    ),
    ("format", TEXT, "What the file's content says it is, such as `x9` or `pdf`."),
    ("status", TEXT, "`complete`, `truncated`, `unbalanced`, `unreadable`, `resent` or `ignored`."),
    ("detail", TEXT, "For any status but `complete`, a sentence that says why."),
    ("documents", COUNT, "Rows that the file has in `documents` in this run."),
    ("declared_items", COUNT, "Items that an X9 file's control record declares."),
    ("read_items", COUNT, "Items read from an X9 file."),
    ("declared_amount", MONEY, "Total that an X9 file's control record declares."),
    ("read_amount", MONEY, "Total of the items read from an X9 file."),
)

RUNS = table(
    "One row for each finished run.",
    RUN_ID,
    ("started_at", MOMENT, "When the run was planned, in UTC."),
    ("finished_at", MOMENT, "When its last row was written, in UTC."),
    ("seconds", SCORE, "Wall-clock time of the attempt that finished the run."),
    ("resumed", pa.bool_(), "Whether an earlier attempt was interrupted."),
    ("rejudged", pa.bool_(), "Whether `--rejudge` asked for files to be judged again."),
    ("runner", TEXT, "What ran the job."),
    ("files", COUNT, "Rows written to `files`."),
    ("files_resent", COUNT, "Files recorded as `resent` and not judged."),
    ("files_out_of_balance", COUNT, "Files cut short, or whose control totals disagree."),
    ("documents", COUNT, "Rows written to `documents`."),
    ("accepted", COUNT, "Documents accepted."),
    ("referred", COUNT, "Documents sent to review."),
    ("rejected", COUNT, "Documents recommended for return."),
    ("signatures", COUNT, "Signatures found."),
    ("amount", MONEY, "Total of the known amounts."),
    ("accept_threshold", SCORE, "The policy's lowest score that can be accepted."),
    ("reject_threshold", SCORE, "The score below which the policy rejects."),
    ("code_version", TEXT, "Version of inkaudit."),
    ("code_hash", TEXT, "SHA-256 of its source files."),
    ("model_version", TEXT, "Version of the models."),
    ("model_hash", TEXT, "Digest of their weights."),
    ("model_folder", TEXT, "The folder given as `--model`; null for the shipped models."),
    ("policy", TEXT, "The whole policy that applied, as JSON."),
    ("policy_hash", TEXT, "SHA-256 of that JSON."),
    ("reference_store", TEXT, "Path or URI of the reference store; null in a presence-only run."),
    ("references_version", TEXT, "The version of the store that the run pinned."),
    ("references_hash", TEXT, "SHA-256 of that version of the store."),
    ("evidence_location", TEXT, "The folder that holds this run's `evidence` table; null if none was kept."),
)

TABLES = {
    "documents": DOCUMENTS,
    "signatures": SIGNATURES,
    "evidence": EVIDENCE,
    "parties": PARTIES,
    "files": FILES,
    "runs": RUNS,
}
