"""The PTransforms: thin wrappers around the plain functions of this package. `inkaudit.transforms` exports them."""

from .document_stages import GatherDocuments as GatherDocuments
from .document_stages import Vote as Vote
from .document_stages import WriteTables as WriteTables
from .sheet_stages import Denoise as Denoise
from .sheet_stages import EmbedBlocks as EmbedBlocks
from .sheet_stages import LocateSignatures as LocateSignatures
from .sheet_stages import MatchSignatures as MatchSignatures
from .sheet_stages import MeasureFeatures as MeasureFeatures
from .sheet_stages import PictureSignatures as PictureSignatures
from .sheet_stages import PlanUnits as PlanUnits
from .sheet_stages import ReadPages as ReadPages
from .sheet_stages import SliceBlocks as SliceBlocks
