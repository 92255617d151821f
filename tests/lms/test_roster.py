from datetime import datetime

import openpyxl
import pytest

from lms.made_up import GRADEBOOKS, contents, downloads, gradebook
from support import write_files
from tensorgrade.errors import UserError
from tensorgrade.lms import find_submissions, tables
from tensorgrade.lms.roster import read_roster

CLEAN = "student,name,email\n00731,José Nuñez,jose@example.edu\nNA,Wei Li,wei@example.edu\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "roster.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path / "roster.csv")

    return read


@pytest.fixture
def join(tmp_path, read):
    def join(files, roster):
        read(roster)
        found = find_submissions(write_files(tmp_path / "in", files), "activations", tmp_path / "roster.csv")
        return {work.student: work for work in found}

    return join


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace(",", " , "),
        "Deep learning, spring\nName\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("student,name,email", "STUDENT,Full Name,E-mail address"),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == read(CLEAN)
    assert [str(person) for person in read(saved)] == ["José Nuñez (00731)", "Wei Li (NA)"]


def test_utf8_that_mixes_scripts_is_not_taken_for_another_encoding(read):
    assert [person.name for person in read("id,name\n1,钧宽唤闺\n2,Très é\n")] == ["钧宽唤闺", "Très é"]


def test_a_workbook_reads_as_it_is_shown(read, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for line in ["Spring", *CLEAN.splitlines()]:
        sheet.append(line.split(","))
    sheet["A3"].value, sheet["A3"].number_format = 731, "00000"
    workbook.save(tmp_path / "roster.xlsx")
    assert read_roster(tmp_path / "roster.xlsx") == read(CLEAN)


@pytest.mark.parametrize(
    "content, cause",
    [
        ("", "no header"),
        ("mina\nwei\n", "no header"),
        ("student,name\n", "no students"),
        (CLEAN + "NA,Wei Lee,\n", "row 4: NA is already in row 3"),
        ("student,name\n1,Okafor, Mina\n", "row 2 has more cells"),
        ('student,name\n1,"Okafor\n2,Li\n', "row 2 opens a quote"),
        ("student,submitted\n1,01/02/2026 10:00\n", "row 2: .*day first or month first"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(24) + b"\x81", "Save it as"),
        (b"PK\3\4 cut short", "not a workbook"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 2)
    with pytest.raises(UserError, match="over the limit"):
        read(CLEAN)


@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_the_gradebook_of_each_lms_is_a_roster(join, lms):
    files, (mina, jose) = downloads("a", "b")[lms]
    found = join(files, gradebook(lms))
    assert "Mina" in found[mina].name and "José" in found[jose].name
    assert not found[mina].flags
    assert [work.name for work in found.values() if not work.parts] in (["Wei Li"], ["Li, Wei"])


def test_someone_without_work_gets_the_id_that_their_work_would_have(join):
    assert "wli" in join({"jnunez.py": ""}, gradebook("canvas"))


def test_moodles_worksheet_gives_the_times(join):
    found = join(downloads("a", "b")["moodle"][0], gradebook("moodle"))
    assert [work.submitted for work in found.values()] == [datetime(2026, 3, 1, 18, 4), datetime(2026, 3, 2, 8), None]


def test_ids_are_text(join):
    found = join({"731.py": "", "100000.py": ""}, "student\n00731\n731\n1e5\nNA\n")
    assert [student for student, work in found.items() if not work.parts] == ["00731", "1e5", "NA"]
    assert found["100000"].flags == ["Not on the roster."]


def test_files_may_be_named_by_mailbox_or_name(join):
    found = join({"JOSE.py": "", "li_wei.py": ""}, CLEAN)
    assert {student: work.name for student, work in found.items()} == {"JOSE": "José Nuñez", "li_wei": "Wei Li"}


def test_an_lms_number_is_not_taken_for_a_student_number(join):
    found = join({"okaformina_4021_990017_hw.py": ""}, "student,name\n4021,Wei Li\n17,Mina Okafor\n")
    assert [(work.name, bool(work.parts)) for work in found.values()] == [("Mina Okafor", True), ("Wei Li", False)]


def test_namesakes_are_reported_and_not_guessed(join):
    found = join({"1-9 - Wei Li - Mar 1, 2026 604 PM/hw.py": ""}, "username,name\nwl1,Wei Li\nwl2,Wei Li\n")
    assert list(found) == ["1"]
    assert found["1"].flags == ["Could be any of these on the roster: Wei Li (wl1), Wei Li (wl2)."]


def test_two_submissions_that_fit_one_student_are_reported(join):
    found = join({"wei_li.py": "", "li_wei.py": ""}, CLEAN)
    assert all("also fits Wei Li" in found[student].flags[0] for student in ("wei_li", "li_wei"))


@pytest.mark.parametrize("file", ["teama_4021_990017_hw.py", "Team A_2_assignsubmission_file/hw.py", "wei/hw.py"])
def test_a_groups_work_goes_to_its_members_only(join, file):
    found = join({file: "ours"}, "student,group\nmina,Team A\nwei,Team A\n2,Team B\n")
    assert {student: contents(work) for student, work in found.items()} == {
        "mina": {"hw.py": "ours"},
        "wei": {"hw.py": "ours"},
        "2": {},
    }


def test_lab_groups_share_no_work(join):
    files = dict.fromkeys(["a.py", "b.py", "d.py", "e.py", "f.py"], "")
    found = join(files, "student,group\na,1\nb,1\nc,1\nd,2\ne,2\nf,3\ng,3\n")
    assert [(student, work.flags) for student, work in found.items() if not work.parts] == [("c", []), ("g", [])]


def test_a_group_with_rival_submissions_is_reported(join):
    found = join(dict.fromkeys(["a.py", "b.py", "d.py"], ""), "student,team\na,1\nb,1\nc,1\nd,2\ne,2\n")
    assert not found["c"].parts and "different work: a, b" in found["c"].flags[0]
    assert found["e"].parts == found["d"].parts and "work of d" in found["e"].flags[0]
