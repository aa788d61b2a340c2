import pytest

from huelex.color import parse_box
from huelex.datasets._boxes import BOX_LAYOUTS, row_box
from huelex.io import as_text, read_table


@pytest.fixture
def table(tmp_path):
    def read(text, *layouts, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        layouts = layouts or [("name", "x0")]
        return read_table(tmp_path / "t.csv", *layouts, aliases={"name": ["term"]})

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,x0\nsky blue,1.5\nrosé,1200\n",
        "\ufeffname,x0\r\nsky blue,1.5\r\nrosé,1200",
        "name,x0\rsky blue,1.5\rrosé,1200\r",
        "name;x0\nsky blue;1,5\nrosé;1.200\n",
        "sep=;\nname;x0;;\nsky blue;1,5;;\n;;;\nrosé;1\u00a0200;;\n",
        "name\tx0\nsky blue\t1,5\nrosé\t1200\n",
        'My colours, May\n\n Name , X 0 \n\n"sky blue", "1.5"\n,\nrosé,"1,200"\n',
        'Note,X_0,Term\n"a,\nb",150%,sky blue\nNote,X_0,Term\n,1.2E+03,rosé\n',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(table, text):
    rows = [(row.text("name"), row.number("x0")) for row in table(text)]
    assert rows == [("sky blue", 1.5), ("rosé", 1200)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nname,x0\n\nred,abc\n", r"line 4: x0 is 'abc'"),
        ("name,x0\nred,nan\n", r"line 2: x0 is 'nan'"),
        ("name,x0\nred,1e999\n", r"line 2: x0 is '1e999'"),
        ("name,x0\nred\n", r"line 2: x0 is empty"),
        ("name,x0\nred,1,5\n", r"line 2: 3 cells under 2"),
        ("name;x0\nred;1.200\n", r"line 2: x0 is '1.200', which could be 1.2 or 1200"),
        ('name,x0\nred,"1,200"\n', r"could be 1.2 or 1200"),
        ('name,x0\n"red,1\nblue,2\n', r"line 2: a quote is left open"),
        ("name,x0,X0\nred,1,2\n", r"'x0' and 'X0'"),
        ("name,y0\nred,1\n", r"Line 1 lacks x0"),
        ("red,1\n", r"no header row with the columns name, x0"),
    ],
)
def test_errors_name_the_line_and_the_value(table, text, message):
    with pytest.raises(ValueError, match=message):
        [row.number("x0") for row in table(text)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_remedy(table, encoding):
    with pytest.raises(ValueError, match="CSV UTF-8"):
        table("name,x0\nrosé,1\n", encoding=encoding)


def test_optional_columns(table):
    rows = table("name,x0,Weight\nred,1.234,\n")
    assert "weight" in rows
    assert "size" not in rows
    [row] = rows
    assert (row.number("x0"), row.number("weight", 1.0), row.get("size")) == (1.234, 1.0, "")


@pytest.mark.parametrize(
    "text",
    [
        "x0,y0,x1,y1\n10,20,30,60",
        "x1,y1,x2,y2\n10,20,30,60",
        "width,height,x_min,x_max,y_min,y_max\n640,480,10,30,20,60",
        "X,Y,Width,Height\n10,20,20,40",
        "xcenter,ycenter,width,height\n20,40,20,40",
    ],
)
def test_box_columns(table, text):
    assert list(map(row_box, table(text, *BOX_LAYOUTS))) == [(10, 20, 30, 60)]


@pytest.mark.parametrize(
    "text", ["1.5,2,30,40", " [1.5, 2, 30, 40] ", "1.5 2 30 40", "1,5;2;30;40", "(1,5 2 30 40)"]
)
def test_typed_boxes(text):
    assert parse_box(text) == (1.5, 2, 30, 40)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "a,b,c,d", "0,0,nan,4", "50,50,10,10"])
def test_what_is_not_a_box(text):
    with pytest.raises(ValueError, match="box"):
        parse_box(text)


def test_formulas_are_written_as_text():
    assert [as_text(cell) for cell in ("=1+1", " @a", "red")] == ["'=1+1", "' @a", "red"]
