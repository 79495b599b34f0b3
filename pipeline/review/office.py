"""What the pages of the application share."""

import datetime as dt
from collections.abc import Sequence
from typing import Any, TypeVar

from flask import current_app, request
from pydantic import BaseModel, ValidationError

from ...schemas.errors import UsageError
from ..audit_folder import AuditFolder
from .database import state_folder
from .index import Index
from .retraining import Retraining
from .staff import Staff

Model = TypeVar("Model", bound=BaseModel)


class Office:
    """One folder of tables with its queue, staff and trainings. `passwords` open the PDFs among its originals."""

    def __init__(
        self,
        directory: str,
        *,
        references: str | None = None,
        state: str | None = None,
        start: dt.date | None = None,
        passwords: Sequence[str] = (),
    ) -> None:
        self.folder = AuditFolder(directory, references)
        self.state = state_folder(self.folder, state)
        self.passwords = tuple(passwords)
        self.staff = Staff(self.state)
        self.index = Index(self.folder, self.state, start)
        self.retraining = Retraining(self.folder, self.state, self.passwords)
        self.sync_problem: str | None = None


def office() -> Office:
    return current_app.extensions["office"]


def parsed(model: type[Model], given: Any = None, **extra: Any) -> Model:
    """Validate a form, or by default the query string. An empty field takes its default."""
    fields = dict((request.args if given is None else given).items()) | extra
    try:
        return model.model_validate({name: value for name, value in fields.items() if value != ""})
    except ValidationError as error:
        faults = (f"{' '.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise UsageError("; ".join(faults).replace("Value error, ", "").removeprefix(": ") + ".") from None
