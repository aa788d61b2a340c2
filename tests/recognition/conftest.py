from tests.recognition.fixtures import draw_crops, lexicon

__all__ = ["draw_crops", "lexicon"]
