"""What comes from a learning management system (LMS), and what goes back to it."""

from tensorgrade.lms.find import find_submissions

__all__ = ["find_submissions"]
