"""Read a policy file."""

from os import PathLike, fspath

from charset_normalizer import from_bytes

from ...schemas.errors import UsageError
from ...schemas.policy import Policy, parse_policy
from .. import storage

MAX_POLICY_BYTES = 16 * 2**20


def read_policy(policy: Policy | str | PathLike[str] | None) -> Policy:
    """The policy in a TOML file, or the default one for None. Anything wrong with it is a UsageError."""
    if policy is None or isinstance(policy, Policy):
        return policy or Policy()
    uri = fspath(policy)
    try:
        data = storage.read_bytes(uri, 0, MAX_POLICY_BYTES + 1)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise UsageError(f"Cannot read the policy {uri}: {error.strerror}.") from error
    if len(data) > MAX_POLICY_BYTES:
        raise UsageError(f"The policy {uri} is larger than the limit of {MAX_POLICY_BYTES:,} bytes.")
    if (text := from_bytes(data).best()) is None:
        raise UsageError(f"The policy {uri} is not a text file.")
    parsed = parse_policy(str(text), uri)
    known_pen_matcher(parsed.pen_matcher)
    return parsed


def known_pen_matcher(name: str | None) -> str | None:
    if name is not None:
        from ...models.pen import MATCHER_NAMES

        if name not in MATCHER_NAMES:
            raise UsageError(f"There is no pen matcher {name!r}. Choose from {', '.join(MATCHER_NAMES)}.")
    return name
