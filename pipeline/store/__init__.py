"""The reference store, the same in a folder and on gs://. No file in it is ever changed in place.

versions/N.json            the log of changes; creating the next one is the commit, and one writer wins
catalogues/N-TOKEN.sqlite  whose specimen is where; the newest answers for every earlier version too
packs/TOKEN.pack           specimens and templates, end to end
"""

from .reader import ReferenceStore

__all__ = ["ReferenceStore"]
