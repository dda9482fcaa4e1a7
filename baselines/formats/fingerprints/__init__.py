"""Digests of code, programs and instances, for the changes that a short replay cannot see."""

# ruff: noqa: F401
from baselines.formats.fingerprints.code import of_code
from baselines.formats.fingerprints.comparing import (
    Fingerprint,
    changes,
    reconciled,
    refuse,
    without_outputs,
)
from baselines.formats.fingerprints.data import of_instances
from baselines.formats.fingerprints.programs import of_arguments, of_command
