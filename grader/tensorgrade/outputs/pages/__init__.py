"""HTML views of results. Each page is one file that needs no network."""

from tensorgrade.outputs.pages.cohort import class_page, slim
from tensorgrade.outputs.pages.student import student_page, task_fragment, warm_up

__all__ = ["class_page", "slim", "student_page", "task_fragment", "warm_up"]
