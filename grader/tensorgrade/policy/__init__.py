"""What a person or the course's rules change in a stored result: marks and lateness. Nothing is run again."""

from tensorgrade.policy.marks import offer_marks
from tensorgrade.policy.rules import Policy, read_policy

__all__ = ["Policy", "offer_marks", "read_policy"]
