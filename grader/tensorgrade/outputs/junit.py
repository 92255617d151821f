"""A result as JUnit XML, with one test case for each task."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tensorgrade.outputs.pages.text import verdict
from tensorgrade.outputs.terminal import task_text
from tensorgrade.records.result import Result, TaskResult, plain

TEXT_LIMIT = 100_000  # characters for one task; GitLab takes 30 MB in all


def junit_xml(result: Result) -> str:
    tags = [_tag(task) for task in result.tasks]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    totals = {name: str(count) for name, count in {"tests": len(tags), **counts}.items()}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=result.assignment)
    _add_points(suite, result)
    for task, tag in zip(result.tasks, tags):
        case = SubElement(suite, "testcase", classname=result.assignment, name=task.name, file=plain(result.file))
        _add_points(case, task)
        if tag:  # GitLab shows the element's text and ignores its message
            outcome = SubElement(case, tag, message=plain(task.message or verdict(task).words))
            outcome.text = plain(task_text(task), TEXT_LIMIT)
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _tag(task: TaskResult) -> str | None:
    if task.status == "ungraded":
        return "error" if task.waiting_for == "repair" else "skipped"
    return None if task.status == "passed" else "failure"


def _add_points(element: Element, scored: Result | TaskResult) -> None:
    properties = SubElement(element, "properties")
    for name, points in (("score", scored.score), ("max_score", scored.max_score)):
        if points is not None:
            SubElement(properties, "property", name=name, value=f"{points:g}")
