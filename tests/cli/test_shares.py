import csv
import io
import json
import os
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import huelex
from huelex.io.image import read_image
from huelex.media import batch_shares, write_shares
from huelex.plots._shares import SharesPlot
from tests.cli.commands import fails, huelex_command, start, succeeds, wait_for
from tests.io.samples import INPUTS

FOLDER = {
    "a.png": "plain.png",
    "b.jpg": "truncated.jpg",
    'c "quoted",\nname.png': "rgba.png",
    "d.mkv": "variable_rate.mkv",
    "e.mkv": "truncated.mkv",
    "sub/f.gif": "animated.gif",
    "sub/größe.JPG": "display_p3.jpg",
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_media(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    for name, sample in FOLDER.items():
        shutil.copy(INPUTS / sample, Path("in", name))
    Path("in/notes.txt").write_text("not a picture")


@pytest.fixture
def lexicon():
    return huelex.load()


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def many_pictures(count):
    Path("many").mkdir()
    for index in range(count):
        Path(f"many/{index:04}.jpg").symlink_to(INPUTS / "display_p3.jpg")
    return [f"many/{index:04}.jpg" for index in range(count)]


def test_a_row_for_each_picture_and_frame_and_bad_files_do_not_stop_it(lexicon):
    assert "3 of 8 files" in fails("shares", "in", "in/a.png", "gone.png", "-o", "out.csv")
    rows = table(Path("out.csv").read_text(encoding="utf-8"))
    assert list(rows[0]) == ["file", "frame", "time", *lexicon.terms, "error"]
    counts = zip(
        [*(f"in/{name}" for name in FOLDER), "gone.png"], [1, 1, 1, 6, 18, 3, 1, 1], strict=True
    )
    assert [row["file"] for row in rows] == [name for name, n in counts for _ in range(n)]

    expected = lexicon.shares(read_image("in/a.png"))
    assert {term: float(rows[0][term]) for term in expected} == pytest.approx(expected, abs=1e-6)
    assert rows[0]["frame"] == rows[0]["time"] == rows[0]["error"] == ""
    assert [float(row["time"]) for row in rows[3:9]] == [0, 0.04, 0.08, 0.28, 0.48, 0.68]
    errors = {row["file"]: row["error"] for row in rows if row["error"]}
    assert "truncated" in errors["in/b.jpg"]
    assert "0.64 s" in errors["in/e.mkv"]
    assert "No such file" in errors["gone.png"]
    assert all(row["red"] == "" for row in rows if row["error"])
    assert sorted(os.listdir()) == ["in", "out.csv"]  # noqa: PTH208


def test_json_lines_hold_the_same_as_csv():
    rows = table(succeeds("shares", "in/sub"))
    lines = succeeds("shares", "in/sub", "--format", "jsonl").splitlines()
    assert [
        {k: "" if v is None else str(v) for k, v in json.loads(x).items()} for x in lines
    ] == rows


def test_context(lexicon, rng):
    pixels = rng.integers(0, 256, (40, 60, 3), np.uint8) // 4 + np.uint8([150, 60, 20])
    Image.fromarray(pixels).save("grain.png")
    [row] = batch_shares("grain.png", lexicon, context=True)
    assert row.shares == lexicon.shares(pixels, context=True) != lexicon.shares(pixels)


def test_names_stay_text_in_a_spreadsheet(lexicon):
    lexicon.rename("red", "=red").save("mine.json")
    names = ["=1+1.png", "@a.png", os.fsdecode(b"caf\xe9.png")]
    for name in names:
        shutil.copy("in/a.png", name)
    rows = table(succeeds("shares", *names, "--lexicon", "mine.json"))
    assert [row["file"] for row in rows] == ["'=1+1.png", "'@a.png", "caf\\udce9.png"]
    assert "'=red" in rows[0]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_resuming_from_any_byte_gives_the_same_table(lexicon, name):
    tally = write_shares("in", lexicon, name)
    whole = Path(name).read_bytes()
    for length in [*range(0, 500, 41), *range(500, len(whole), 701), len(whole)]:
        Path(name).unlink()
        Path(f"{name}.partial").write_bytes(whole[:length])
        watched = []
        assert write_shares("in", lexicon, name, resume=True, watch=watched.append) == tally
        assert Path(name).read_bytes() == whole
        assert len(watched) == 31


def test_an_unfinished_run_is_neither_lost_nor_mixed_with_another(lexicon):
    def stop(row):
        if row.file == "in/d.mkv":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_shares("in", lexicon, "out.csv", watch=stop, context=True)
    begun = Path("out.csv.partial").read_bytes()
    lexicon.edit("red", steepness=0.01).save("other.json")
    assert "--resume" in fails("shares", "in", "-o", "out.csv")
    assert "another lexicon" in fails(
        "shares", "in", "-o", "out.csv", "--resume", "-l", "other.json"
    )
    assert "other files" in fails("shares", "in/sub", "-o", "out.csv", "--resume")
    assert Path("out.csv.partial").read_bytes() == begun

    Path("in/a.png").write_text("would now be an error, if it were read again")
    assert "2 of 7" in fails("shares", "in", "-o", "out.csv", "--resume")
    assert Path("out.csv").read_bytes().startswith(begun)


def test_another_table_is_not_resumed():
    Path("out.csv.partial").write_text("mine\n1\n")
    assert "another table" in fails("shares", "in", "-o", "out.csv", "--resume")
    assert Path("out.csv.partial").read_text() == "mine\n1\n"


def test_ctrl_c_keeps_the_rows_for_a_resume():
    files = many_pictures(1500)
    process = start("shares", "many", "-o", "out.csv")
    wait_for(lambda: Path("out.csv.partial").exists() and Path("out.csv.partial").stat().st_size)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert not Path("out.csv").exists()
    succeeds("shares", "many", "-o", "out.csv", "--resume")
    assert [row["file"] for row in table(Path("out.csv").read_text())] == files


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "-o", "out.xlsx"], ".csv or .jsonl"),
        (["in", "--resume"], "give -o"),
        (["in", "--plot", "out.doc"], ".png, .svg or .pdf"),
        (["in", "--plot", "in/a.png", "--overwrite"], "never overwritten"),
        (["in", "-o", "in/notes.txt", "--format", "csv"], "--overwrite"),
        (["empty"], "found no pictures"),
    ],
)
def test_mistakes(arguments, cause):
    Path("empty").mkdir()
    assert cause in fails("shares", *arguments)


@pytest.mark.parametrize(
    "pool", [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(1, get_context("spawn"))]
)
def test_any_executor_gives_the_same_rows(lexicon, pool):
    with pool() as executor:
        rows = list(batch_shares("in", lexicon, executor=executor))
    assert len(rows) == 31
    assert rows == list(batch_shares("in", lexicon, threads=1))


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_survives_the_death_of_a_worker(lexicon):
    from distributed import Client, LocalCluster

    files = many_pictures(800)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        workers = client.run(os.getpid)
        process = start("shares", "many", "-o", "out.csv", "--scheduler", cluster.scheduler_address)
        wait_for(lambda: any(worker.processing for worker in cluster.scheduler.workers.values()))
        address, victim = next(iter(workers.items()))
        os.kill(victim, signal.SIGKILL)
        assert not Path("out.csv").exists()
        errors = process.communicate()[1]
        assert address not in cluster.scheduler.workers
    assert process.returncode == 0, errors
    rows = table(Path("out.csv").read_text())
    assert [row["file"] for row in rows] == files
    assert {row["red"] for row in rows} == {str(round(lexicon.shares(files[0])["red"], 6))}


@pytest.mark.filterwarnings("ignore")
def test_dask_reads_a_changed_file_again(lexicon):
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        held = []  # Dask forgets a result only some time after its last future has gone.
        submit = client.submit
        client.submit = lambda *a, **k: held.append(submit(*a, **k)) or held[-1]
        for color in ("red", "blue"):
            Image.new("RGB", (8, 8), color).save("a.png")
            [row] = batch_shares("a.png", lexicon, executor=client.get_executor())
            assert row.shares[color] == 1


def test_a_run_that_gets_no_row_leaves_no_file(lexicon):
    with ThreadPoolExecutor(1) as closed:
        pass
    with pytest.raises(RuntimeError, match="shutdown"):
        write_shares("in", lexicon, "out.csv", executor=closed)
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_the_plot_is_written_despite_a_bad_file():
    assert huelex_command("shares", "in", "--plot", "plot.png").exit_code == 1
    assert read_image("plot.png").shape[1] == 1200


def test_a_long_plot_stays_small_and_true(lexicon):
    plot = SharesPlot(lexicon)
    for index in range(10_000):
        shown = lexicon.terms[index >= 4000]
        plot.add("a.mp4", index / 25, {term: float(term == shown) for term in lexicon.terms})
    [axes] = plot.figure().axes
    assert axes.get_xlim() == pytest.approx((0, 400))
    outline = axes.collections[0].get_paths()[0].vertices
    assert len(outline) < 10_000
    assert outline[np.isclose(outline[:, 1], 100), 0].max() == pytest.approx(160)
