import pytest

from taskselect import read_log
from taskselect.results.stamps import log_digest, read_stamp
from tests.conftest import REPOSITORY

PUBLISHED = REPOSITORY / "outputs" / "published"


@pytest.mark.slow
def test_the_published_tables_come_from_the_published_log():
    assert read_stamp(PUBLISHED / "sweep").log == log_digest(read_log(PUBLISHED / "log"))
