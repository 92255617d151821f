"""Grades one submission on a host. A bundle's script runs this: HOST KEY SUBMISSION RESULTS [SECONDS].

If anything fails, the provisional results that the script has written stand, and the cause goes to the staff's log.
"""

import math
import sys
from pathlib import Path

from tensorgrade.errors import UserError
from tensorgrade.files import write_atomically
from tensorgrade.hosts import github
from tensorgrade.hosts.documents import encode
from tensorgrade.judge import isolation
from tensorgrade.judge.grade import judge
from tensorgrade.judge.servers import start_server
from tensorgrade.records.key import Key, read_key
from tensorgrade.records.result import plain
from tensorgrade.records.submission import Part, Program
from tensorgrade.submissions import Unreadable, load_program, read_files

JUDGE_SHARE = 0.75  # of the time; the rest is for starting, and for the task that is running when that ends


def main(host: str, key_file: Path, submission: Path, results: Path, seconds: float) -> int:
    isolation.protect_judge()
    with start_server() as server:
        key = read_key(key_file)
        server.configure(key, [key_file.parent, submission, results.parent])
        program = _program(submission, key)
        if any(task.secret for task in key.tasks):
            # Without Landlock a worker can write to /tmp. No worker whose output is shown starts after a secret case.
            isolation.measure(server).require(tolerated={"write"})
        result = judge(key, program, server, "student", seconds=JUDGE_SHARE * seconds)
    write_atomically(results, encode(host, result))
    github.report(result, submission / result.file)
    return int(result.broken)


def _program(submission: Path, key: Key) -> Program:
    try:
        return load_program(read_files([Part("", submission)]), key)
    except Unreadable as error:
        return Program(problem=plain(str(error)))


if __name__ == "__main__":
    host, key_file, submission, results, *limit = sys.argv[1:]
    try:
        sys.exit(main(host, Path(key_file), Path(submission), Path(results), float(limit[0]) if limit else math.inf))
    except UserError as error:
        sys.exit(f"tensorgrade: {error}")
