import numpy as np
import pytest
from PIL import Image

from huelex.media.examples import read_examples


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)


def table(tmp_path, text):
    (tmp_path / "names.csv").write_text(text, encoding="utf-8")
    return read_examples(tmp_path / "names.csv")


@pytest.mark.parametrize(
    "text",
    [
        "name,hex\nred,#c81e28\nsky blue,#87ceeb\nred,#c81e28\n",
        "\ufeffMy paints;\n\nColour;Name\r\nC81E28;red\r\n;\r\n87ceeb;sky  blue\nc81e28;RED\n",
        "Color,Hex code\nred.,#c81e28\nsky blue,#87ceeb\n\uff52ed,#c81e28\n",
        "R\tG\tB\tTerm\tCount\n200\t30\t40\tred\t2\n135\t206\t235\tsky blue\t1\n1\t2\t3\tred\t0\n",
        'name,rgb,weight\nred,"200, 30, 40",2.0\nsky blue,"rgb(135,206,235)",1\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    colors, weights, terms = table(tmp_path, text)
    assert terms == ("red", "sky blue")
    assert colors.tolist() == [[135, 206, 235], [200, 30, 40]]
    assert weights.tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,hex\n", "no rows"),
        ("a,b\nred,#f00\n", "no header row"),
        ("name,hex\nred,#f00\n,#00f\n", "line 3: name is empty"),
        ("name,hex\nred,#ff00\n", "line 2: '#ff00' is not a colour"),
        ("name,hex\nteal,8080\n", "spreadsheet"),
        ("name,r,g,b\nred,300,0,0\n", "line 2: r is 300"),
        ("name,r,g,b\nred,0.8,0,0\n", "line 2: r is 0.8"),
        ("name,r,g,b\nred,1,0,0\n", "from 0 to 255"),
        ("name,hex,weight\nred,#f00,-1\n", "negative"),
        ("name,hex,weight\nred,#f00,0\n", "every weight is 0"),
        ("name,hex\n" + "".join(f"t{i},#f00\n" for i in range(256)), "more than 255"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_tables_name_their_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        table(tmp_path, text)


def test_a_folder_uses_masks_and_weighs_pictures_equally(tmp_path):
    save(tmp_path / "red" / "a.png", [[(200, 30, 40), (0, 255, 0)]])
    save(tmp_path / "red" / "A_Mask.PNG", [[255, 0]])
    save(tmp_path / "blue" / "more" / "b.png", np.full((200, 200, 3), (0, 0, 255)))
    save(tmp_path / "blue" / "c.png", [[(0, 0, 255, 255), (255, 255, 0, 0)]])
    (tmp_path / "red" / "notes.txt").write_text("not a picture")
    colors, weights, terms = read_examples(tmp_path)
    assert terms == ("blue", "red")
    assert colors.tolist() == [[0, 0, 255], [200, 30, 40]]
    assert weights.tolist() == [[2, 0], [0, 1]]


@pytest.mark.parametrize(
    ("file", "pixels", "message"),
    [
        ("loose.png", [[0]], "put it in a subfolder"),
        ("red/other_mask.png", [[255]], "no picture beside it"),
        ("red/a_mask.png", [[255, 255]], r"a_mask\.png: the mask has shape"),
        ("red/a_mask.png", [[0]], "selects no opaque pixel"),
        ("blue/.hidden.png", [[0]], "no pictures to learn 'blue'"),
    ],
)
def test_bad_folders_name_their_cause(tmp_path, file, pixels, message):
    save(tmp_path / "red" / "a.png", [[(200, 30, 40)]])
    save(tmp_path / file, pixels)
    with pytest.raises(ValueError, match=message):
        read_examples(tmp_path)


def test_a_column_of_names_wins_over_class_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("label,colour,hex\n0,red,#f00\n1,blue,#00f")
    assert read_examples(tmp_path / "t.csv").terms == ("red", "blue")
