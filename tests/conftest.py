import pytest

from certboost._core import (
    InstructionSet,
    best_instruction_set,
    share_everything,
    use_instruction_set,
)


@pytest.fixture(params=list(InstructionSet), ids=lambda each: each.name)
def instruction_set(request):
    """Run a test once on each of the core's paths that this processor can take."""
    if request.param.value > best_instruction_set().value:
        pytest.skip(f"this processor lacks {request.param.name}")
    use_instruction_set(request.param)
    yield request.param
    use_instruction_set(best_instruction_set())


@pytest.fixture
def small_batches(monkeypatch):
    """Files that are read for scoring come in batches of about 100 rows."""
    monkeypatch.setattr("certboost._tables.reading.ROWS_IN_A_BATCH", 100)
    monkeypatch.setattr("certboost._tables.frames.ROWS_IN_A_BATCH", 100)
    monkeypatch.setattr("certboost._tables.delimited._CHARACTERS_AT_ONCE", 500)


@pytest.fixture
def eager_threads():
    """Threads share the smallest jobs too."""
    share_everything(True)
    yield
    share_everything(False)
