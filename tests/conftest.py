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
