"""An encoded value, in the feature's own words and units."""

import numpy as np

from certboost._model.explain import date_text
from certboost._schema import Feature
from certboost._schema.notation import MICROSECONDS_A_DAY

OTHER_LEVEL = "(missing or new)"


def spell_value(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return OTHER_LEVEL if feature.kind == "category" else "(missing)"
    if feature.kind == "category":
        return str(feature.levels[int(value)])
    if feature.kind == "date":
        return date_text(round(value * MICROSECONDS_A_DAY))
    return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"
