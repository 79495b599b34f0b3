"""Read a policy file."""

import logging
from os import PathLike, fspath

from ...schemas.errors import UsageError
from ...schemas.policy import Policy, parse_policy
from .. import storage
from .text import decode_text

MAX_POLICY_BYTES = 16 * 2**20

log = logging.getLogger(__name__)


def read_policy(policy: Policy | str | PathLike[str] | None, pen_matcher: str | None = None) -> Policy:
    """The policy in a TOML file, or the default for None. `pen_matcher` overrides its own. Faults are UsageErrors."""
    if isinstance(policy, str | PathLike):
        policy = parse_policy(read_policy_text(fspath(policy)), fspath(policy))
    policy = policy or Policy()
    if name := pen_matcher or policy.pen_matcher:
        from ...models.pen import MATCHER_NAMES

        if name not in MATCHER_NAMES:
            raise UsageError(f"There is no pen matcher {name!r}. Choose from {', '.join(MATCHER_NAMES)}.")
        return policy.model_copy(update={"pen_matcher": name})
    return policy


def read_policy_text(uri: str) -> str:
    try:
        data = storage.read_bytes(uri, 0, MAX_POLICY_BYTES + 1)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UsageError(f"Cannot read the policy {uri}: {error.strerror}.") from error
    if len(data) > MAX_POLICY_BYTES:
        raise UsageError(f"The policy {uri} is larger than the limit of {MAX_POLICY_BYTES:,} bytes.")
    if (text := decode_text(data)) is None:
        raise UsageError(f"The policy {uri} is not a text file.")
    if not text.strip():
        log.warning("The policy %s is empty, so the defaults apply: any one signer, at every amount.", uri)
    return text
