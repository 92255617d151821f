"""Made-up downloads, gradebooks and results. Mina and José hand in work; Wei hands in nothing."""

from zipfile import ZipFile

from tensorgrade.records.result import Result, TaskResult, total


def zip_up(path, files):
    with ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def contents(submission):
    """The text of each of its files, by name."""
    found = {}
    for part in submission.parts:
        if part.member:
            with ZipFile(part.path) as archive:
                found[part.name] = archive.read(part.member).decode()
        else:
            for file in filter(lambda path: path.is_file(), [part.path, *part.path.rglob("*")]):
                found[(part.name / file.relative_to(part.path)).as_posix()] = file.read_text(encoding="utf-8")
    return found


def result(student, code=6.0, essay=None, *, written=False, **fields):
    """Out of 10, or with `written`, out of 14."""
    tasks = [TaskResult(name="softmax", score=code, max_score=10, status="failed")]
    if written:
        tasks.append(TaskResult(name="why_relu", score=essay, max_score=4, status="ungraded", waiting_for="person"))
    fields = {"assignment": "activations", "title": "Activations", "submission_hash": "first"} | fields
    return Result(student=student, tasks=tasks, score=total(tasks), max_score=14 if written else 10, **fields)


def downloads(mina, jose):
    """For each LMS: its files, and the ids that Mina and José get."""
    return {
        "canvas": (
            {"okaformina_4021_990017_hw.py": mina, "nuñezjosé_LATE_4022_990018_hw.py": jose},
            ("4021", "4022"),
        ),
        "moodle": (
            {
                "Mina Okafor_5531_assignsubmission_file/hw.py": mina,
                "José Nuñez_5532_assignsubmission_file/hw.py": jose,
            },
            ("5531", "5532"),
        ),
        "blackboard": (
            {
                "HW_2_m_okafor_attempt_2026-02-27-09-00-00_hw.py": "an early attempt",
                "HW_2_m_okafor_attempt_2026-03-01-18-04-05_hw.py": mina,
                "HW_2_m_okafor_attempt_2026-03-01-18-04-05.txt": "Name: Mina Okafor (m_okafor)\nAssignment: HW_2\n",
                "HW_2_jnunez_attempt_2026-03-02-08-00-00_hw.py": jose,
            },
            ("m_okafor", "jnunez"),
        ),
        "brightspace": (
            {
                "51207-88341 - Mina Okafor - Mar 1, 2026 604 PM/hw.py": mina,
                "51207-88341 - Mina Okafor - Mar 1, 2026 1159 AM/hw.py": "an early attempt",
                "51208-88341 - Nuñez José - 2 March 2026 800 AM/hw.py": jose,
                "index.html": "<html>",
            },
            ("51207", "51208"),
        ),
        "gradescope": (
            {
                "submission_1/hw.py": mina,
                "submission_2/hw.py": jose,
                "submission_metadata.yml": "submission_1:\n  :submitters:\n  - :name: Mina Okafor\n    :sid: 00731\n"
                "    :email: mina@example.edu\n  :created_at: 2026-03-01 18:04:05.123456000 Z\n"
                "submission_2:\n  :submitters:\n  - :name: José Nuñez\n    :sid:\n    :email: jose@example.edu\n"
                "  :created_at: 2026-03-02 08:00:00.000000000 Z\n",
            },
            ("00731", "jose@example.edu"),
        ),
    }


_GRADEBOOKS = {
    "canvas": (
        "utf-8",
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (5511),HW2: Activations (5512),Final Score\n"
        ",,,,,,Manual Posting,\n"
        "    Points Possible,,,,,5.00,{out_of}.00,(read only)\n"
        '"Okafor, Mina",4021,00731,m_okafor,Lab A,4.50,{mina},90.00\n'
        '"Nuñez, José",4022,731,jnunez,"Lab ""B""",EX,{jose},\n'
        '"Li, Wei",4023,1e5,wli,Lab A,,{wei},0.00\n'
        '"Student, Test",4099,,9f8e,Lab A,,,\n',
    ),
    "moodle": (
        "utf-8-sig",
        'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
        '"Last modified (submission)","Last modified (grade)","Feedback comments"\r\n'
        '"Participant 5531","Mina Okafor",mina@example.edu,"Submitted,\nlate",{mina},{out_of}.00,Yes,'
        '"Sunday, 1 March 2026, 6:04 PM",-,"=keep"\r\n'
        '"Participant 5532","José Nuñez",jose@example.edu,Submitted,{jose},{out_of}.00,Yes,'
        '"Monday, 2 March 2026, 8:00 AM",-,\r\n'
        '"Participant 5533","Wei Li",wei@example.edu,"No submission",{wei},{out_of}.00,Yes,-,-,\r\n',
    ),
    "blackboard": (
        "utf-16",
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 30 Score] |70400"\t'
        '"Activations [Total Pts: {out_of} Score] |70412"\n'
        '"Okafor"\t"Mina"\t"m_okafor"\t"00731"\t"4.50"\t"{mina}"\n'
        '"Nuñez"\t"José"\t"jnunez"\t"731"\t""\t"{jose}"\n'
        '"Li"\t"Wei"\t"wli"\t"1e5"\t""\t"{wei}"\n',
    ),
    "brightspace": (
        "utf-8",
        "OrgDefinedId,Username,Last Name,First Name,Activations Points Grade <Numeric MaxPoints:{out_of}>,"
        "End-of-Line Indicator\r\n"
        "#00731,#m_okafor,Okafor,Mina,{mina},#\r\n"
        "#731,#jnunez,Nuñez,José,{jose},#\r\n"
        "#1e5,#wli,Li,Wei,{wei},#",
    ),
}
GRADEBOOKS = list(_GRADEBOOKS)


def gradebook(lms, out_of=10, mina="", jose="", wei=""):
    encoding, text = _GRADEBOOKS[lms]
    return text.format(out_of=out_of, mina=mina, jose=jose, wei=wei).encode(encoding)
