import numpy as np
import pytest

from gaitbench.api import BadFile
from gaitbench.media.tables import read_table

CLEAN = "subject,left knee,y\n001,1.5,-2000\n002,0.25,\n"


def table_of(tmp_path, text, required):
    (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_table(tmp_path / "t.csv", required)


@pytest.mark.parametrize("required", [(), ("subject",)])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").upper(),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Walks, spring term\n\n,,\n" + CLEAN.replace("\n", "\n,,\n"),
        "Subject,,\n" + CLEAN,
        CLEAN.replace(",", " , ").replace("\n", ",,\n,"),
        '"subject", "Left_Knee","y"\n"001","1.5",-2e3\nsubject,Left_Knee,y\n002,.25\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text, required):
    text = text.replace(",,\n,", ",,\n")
    table = table_of(tmp_path, text, required)
    assert table.columns == ["subject", "left_knee", "y"]
    assert table.texts("subject") == ["001", "002"]
    np.testing.assert_equal(table.numbers(["left knee", "y"]), [[1.5, -2000], [0.25, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("person,y\n1,2\n", "no column is named 'subject'.*person"),
        ("subject,y,Y\n1,2,3\n", "two columns are named 'y'"),
        ("subject,y\n1,2\n1,2,5\n", "line 3: 3 cells under 2"),
        ('subject,y\n"1,2\n3,4\n', "open quote"),
        ("subject;y\n1;1,234\n", "line 2: '1,234' in column 'y'"),
        ("subject,y\n\n1,tall\n", "line 3: 'tall'"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, text, cause):
    with pytest.raises(BadFile, match=f"t.csv: .*{cause}"):
        table_of(tmp_path, text, ["subject"]).numbers(["y"])
