"""The compiled core, built from cpp/. Arguments that do not fit together raise ValueError."""

from enum import Enum

class InstructionSet(Enum):
    portable = 0
    avx2 = 1
    avx512 = 2

def best_instruction_set() -> InstructionSet: ...
def use_instruction_set(instructions: InstructionSet, /) -> None:
    """For tests. Every set gives the same bits, and the best is in use from the start."""

# Prediction

# Training
