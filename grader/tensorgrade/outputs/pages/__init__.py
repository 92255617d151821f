"""HTML views of results, work and handouts. Each page is one file that needs no network."""

from pathlib import Path

from tensorgrade.outputs.pages.cohort import class_page, slim
from tensorgrade.outputs.pages.student import student_page, task_fragment, warm_up

__all__ = ["class_page", "handout_page", "slim", "student_page", "task_fragment", "warm_up", "work_page"]


# These two import nbconvert, which takes longer than grading a small class.
def work_page(text: str, file: str) -> str:
    from tensorgrade.outputs.pages import work

    return work.work_page(text, file)


def handout_page(title: str, markdown: str, folder: Path) -> str:
    from tensorgrade.outputs.pages import handout

    return handout.handout_page(title, markdown, folder)
