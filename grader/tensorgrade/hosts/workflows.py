"""The CI files that a kit can carry. They run `check` with the kit's own wheel and public key."""

from tensorgrade.hosts.installing import filled
from tensorgrade.records.key import Key

PATHS = {"github": ".github/workflows/check.yml", "gitlab": ".gitlab-ci.yml"}


def workflow_files(kind: str, key: Key) -> dict[str, str]:
    """Their text, by their path inside the kit."""
    return {PATHS[kind]: filled(f"{kind}.yml", key)}
