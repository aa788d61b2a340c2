import pytest

from huelex.recognition import Detector
from tests.recognition.detection import toys


@pytest.fixture(scope="session")
def detector():
    return Detector.load(toys.SAVED)


@pytest.fixture(scope="session")
def pair():
    return toys.picture(toys.PAIR)
