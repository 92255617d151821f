"""Writes results and their views into a run folder."""

from pathlib import Path

from tensorgrade.batch.folder import RunFolder
from tensorgrade.batch.pool import cores, each
from tensorgrade.files import write_atomically
from tensorgrade.outputs.grades import write_grades
from tensorgrade.outputs.pages import class_page, slim, student_page, warm_up
from tensorgrade.policy import offer_marks, read_policy
from tensorgrade.records.result import Result, encode_result, read_result


def publish(folder: RunFolder, result: Result, stored: Result | None) -> Result:
    """Returns as much of the result as the views of the class need."""
    if result != stored or not folder.page(result.student).exists():
        # In this order a kill leaves no page that disagrees with its result, and a resumed run fills the gap.
        folder.page(result.student).unlink(missing_ok=True)
        write_atomically(folder.result(result.student), encode_result(result))
        write_atomically(folder.page(result.student), student_page(result))
    return slim(result)


def publish_class(folder: RunFolder, results: list[Result]) -> None:
    results.sort(key=lambda result: result.student)
    write_grades(results, folder.grades)
    work = (lambda student: folder.link(folder.work(student))) if (folder.path / "work").is_dir() else None
    write_atomically(folder.index, class_page(results, lambda student: folder.link(folder.page(student)), work))
    offer_marks(folder.path, results)


def republish(folder: RunFolder) -> list[Result]:
    """Applies the folder's policy and marks to the stored results, without running anything. Hold the lock."""
    folder.require_results()
    results = [slim(result) for result in folder.results()]
    policy = read_policy(folder.path, {task.name: task.max_score for task in results[0].tasks}, results, results)

    def adjust(file: Path) -> Result:
        stored = read_result(file)
        return publish(folder, policy.apply(stored), stored)

    warm_up()
    results = list(each(adjust, folder.result_files(), cores(), adjust))
    publish_class(folder, results)
    return results
