import numpy as np
import pytest
from helpers import candid
from hypothesis import given
from hypothesis import strategies as st

from dacbench_candid import PiecewiseLinearInstance, SigmoidInstance, instance_files, sigmoid
from dacbench_candid.instance_files import InstanceFileError, read_instances, write_instances
from dacbench_candid.piecewise_linear.instances import SCHEMA

EXPECTED = {0: PiecewiseLinearInstance(1.5, 0.25, True), 7: PiecewiseLinearInstance(9, 1, False)}
HEADER, ROWS = "id,x,y,increasing\n", "0,1.5,0.25,True\n7,9,1,False\n"


def read(tmp_path, content, schema=SCHEMA):
    path = tmp_path / "mine.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_instances(path, schema)


@pytest.mark.parametrize("header", ["", HEADER], ids=["headerless", "header"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.rstrip(),
        lambda text: f"```csv\n{text}```\n".replace("1.5", "１．５"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: ("Übungsfälle\n" + text).encode("cp1252"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: text.replace(",", " , ").upper(),
        lambda text: text.replace(",", "   "),
        lambda text: text.replace("1.5", '"1,5"').replace("0.25", "25%"),
        lambda text: text.replace("\n", ",,\n,,,\n\n"),
        lambda text: "Instances of 2026, second try,,\n\n# x is the knee\n" + text,
        lambda text: "".join("," + line for line in text.splitlines(keepends=True)),
        lambda text: text.replace("True", "yes").replace("False", "0"),
    ],
)
def test_ordinary_ways_of_saving_give_the_same_instances(tmp_path, header, save):
    assert read(tmp_path, save(header + ROWS)) == EXPECTED


def test_columns_are_found_by_name(tmp_path):
    assert read(tmp_path, "Direction,Y,X,ID\nup,0.25,1.5,0\ndown,1,9,7\n") == EXPECTED
    assert read(tmp_path, ",x,y,increasing\n" + ROWS) == EXPECTED
    assert list(read(tmp_path, "x,y,increasing\n1,1,True\n2,1,True\n")) == [0, 1]


def test_an_extra_column_is_not_dropped_silently(tmp_path):
    with pytest.warns(UserWarning, match="ignoring the column 'note'"):
        assert read(tmp_path, HEADER.replace("\n", ",note\n") + ROWS) == EXPECTED


@pytest.mark.parametrize("header", ["", HEADER], ids=["headerless", "header"])
@pytest.mark.parametrize("first", [True, False], ids=["first", "last"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,1.5,,True", "y is missing"),
        ("3,1.5,0.2", "increasing is missing"),
        (",1.5,0.2,True", "id is missing"),
        ("3,NaN,0.2,True", "x is 'NaN'; it must be a finite number"),
        ("3,1e999,0.2,True", "x is inf"),
        ("3,9.5,0.2,True", "x is 9.5; it must be a finite number from 0 to 9"),
        ("3,1.5,-0.2,True", "y is -0.2"),
        ("3,1.5,0.2,sideways", "increasing is 'sideways'"),
        ("a,1.5,0.2,True", "id is 'a'"),
        ("1.000,1.5,0.2,True", "id is '1.000'"),
        ("3,1,5,0,2,True", "6 cells, but 4 columns; decimal commas"),
    ],
)
def test_a_bad_row_names_the_file_the_line_and_the_cause(tmp_path, header, first, row, cause):
    text = header + (f"{row}\n{ROWS}" if first else f"{ROWS}\n{row}\n")
    line = text.splitlines().index(row) + 1
    with pytest.raises(InstanceFileError) as caught:
        read(tmp_path, text)
    assert f"mine.csv, line {line}: {cause}" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "0,2,0.5,True\n", "line 3: id 0 repeats that of line 1"),
        ("", "found no instances"),
        (HEADER, "0 instances"),
        ("id,y,knee,increasing\n" + ROWS, "line 1: the header lacks x"),
        ("id,x,x,y,increasing\n", "repeats a column"),
        ("5,1,1,True\n" + HEADER + ROWS, "line 1: a row of data is above the header"),
        ("5\n" + ROWS, "line 1: x is missing"),
        (HEADER + '3,1,1,"True\n' + ROWS, "line 2: a quotation mark is not closed"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x81", "not a text file"),
    ],
)
def test_other_faults_are_named(tmp_path, text, message):
    with pytest.raises(InstanceFileError, match=message):
        read(tmp_path, text)


def test_a_file_past_the_limit_is_refused_before_parsing(tmp_path):
    with pytest.raises(InstanceFileError, match="past the limit of 5,000,000 lines"):
        read(tmp_path, b"x\n" * (instance_files.MAX_ROWS + 200))


@given(
    st.dictionaries(
        st.integers(-5, 10**12),
        st.builds(PiecewiseLinearInstance, st.floats(0, 9), st.floats(0, 1), st.booleans()),
        min_size=1,
    )
)
def test_writing_then_reading_is_exact(tmp_path_factory, instances):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_instances(path, instances, SCHEMA)
    assert read_instances(path, SCHEMA) == instances


def test_sigmoid_files_hold_all_shifts_then_all_slopes(tmp_path):
    schema = sigmoid.instances.schema(2)
    assert read(tmp_path, "0,1,2,3,4\n", schema) == {0: SigmoidInstance((1, 2), (3, 4))}
    with pytest.raises(InstanceFileError, match="'shift_3' does not fit"):
        read(
            tmp_path, "id,shift_1,shift_2,shift_3,slope_1,slope_2,slope_3\n0,1,2,3,4,5,6\n", schema
        )


@pytest.mark.parametrize("flags", [[], ["--benchmark", "sigmoid", "--dim", "4"]])
@pytest.mark.slow
def test_the_command_generates_checks_and_plots(tmp_path, flags):
    path = tmp_path / "set.csv"
    candid("instances", "generate", path, "--count", 12, *flags)
    assert "12 valid instances" in candid("instances", "check", path, *flags)
    candid("instances", "plot", path, "--out", tmp_path / "set.png", *flags)
    assert (tmp_path / "set.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in candid("instances", "generate", path, status=2)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_numpy_s_header_and_its_ids_are_read(tmp_path, delimiter):
    path = tmp_path / "mine.txt"
    np.savetxt(path, [[7, -2.5, 4.5]], delimiter=delimiter, header="id slope_1 shift_1")
    assert read_instances(path, sigmoid.instances.schema(1)) == {7: SigmoidInstance([4.5], [-2.5])}
    np.savetxt(path, [[0, 1.5, 0.25, 1], [7, 9, 1, 0]], delimiter=delimiter)
    assert read_instances(path, SCHEMA) == EXPECTED


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("O 4.5 0.5 True", "line 1: id is 'O'"),
        ("# id y knee increasing", "line 1: the header lacks x"),
        ("# y, x", "line 1: the header lacks increasing"),
        ("id height knee up", "line 1: the header lacks x"),
    ],
)
def test_a_mistyped_row_or_a_partial_header_is_never_a_title(tmp_path, top, message):
    with pytest.raises(InstanceFileError, match=message):
        read(tmp_path, f"{top}\n" + ROWS.replace(",", " "))


def test_the_surplus_number_of_dacbench_s_former_sigmoid_sets_is_left_out(tmp_path):
    schema = sigmoid.instances.schema(1)
    with pytest.warns(UserWarning, match="ignoring the last"):
        assert read(tmp_path, "0,1,2,3\n", schema) == {0: SigmoidInstance([1], [2])}
    for text in ("0,1,2,3,4\n", "0,1,2\n1,1,5,2\n"):
        with pytest.raises(InstanceFileError, match="cells, but"):
            read(tmp_path, text, schema)
