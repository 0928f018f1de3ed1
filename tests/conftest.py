import pytest

from certboost._core import InstructionSet, best_instruction_set, use_instruction_set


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
    for name in ("reading.ROWS_IN_A_BATCH", "frames.ROWS_IN_A_BATCH", "delimited._CELLS_AT_ONCE"):
        monkeypatch.setattr(f"certboost._tables.{name}", 100)
