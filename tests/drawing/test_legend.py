import huelex
from huelex.drawing import draw_legend


def test_a_panoramas_legend_is_no_higher_than_that_of_a_4k_frame():
    lexicon = huelex.load()
    bar_4k, panorama = (draw_legend(lexicon.terms, lexicon.colors, w) for w in (4096, 40_000))
    assert panorama.shape[1] == 40_000
    assert len(panorama) <= len(bar_4k) < 400
