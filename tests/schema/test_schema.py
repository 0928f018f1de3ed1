import datetime as dt
import pickle
import subprocess
import sys
import tracemalloc
import types

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from certboost import BoostClassifier, CertboostWarning, InputError
from certboost._base import limits as _limits
from certboost._schema import Feature, Schema, as_labels, count_rows, learn_schema, take_rows

NAN = np.nan
CELLS = {
    "size": [1.5, None, 3.0, 4.0],
    "town": ["b", "a", None, "b"],
    "paid": [True, False, None, True],
    "day": [dt.date(1970, 1, 2), None, dt.date(1969, 12, 31), dt.date(2000, 1, 1)],
}
ENCODED = [[1.5, 1, 1, 1], [NAN, 0, 0, NAN], [3, NAN, NAN, -1], [4, 1, 1, 10957]]
Y = [0, 1, 0, 1]
CONTAINERS = {
    "pandas": lambda: pd.DataFrame(CELLS),
    "pandas nullable": lambda: pd.DataFrame(CELLS).convert_dtypes(),
    "pandas arrow": lambda: pa.table(CELLS).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas typed": lambda: pd.DataFrame(CELLS).astype({"town": "category", "day": "M8[ns]"}),
    "pandas objects": lambda: pd.DataFrame(CELLS, dtype=object),
    "polars": lambda: pl.DataFrame(CELLS),
    "polars enum": lambda: pl.DataFrame(CELLS).cast({"town": pl.Enum(["z", "b", "a"])}),
    "polars text": lambda: pl.DataFrame(CELLS).cast(pl.String),
    "polars lazy": lambda: pl.LazyFrame(CELLS),
    "arrow": lambda: pa.table(CELLS),
    "lists": lambda: [list(row) for row in zip(*CELLS.values(), strict=True)],
    "objects": lambda: np.array(list(CELLS.values()), dtype=object).T,
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_features_and_rows(container):
    X = CONTAINERS[container]()
    schema = learn_schema(X, Y)
    kinds = [(feature.kind, feature.levels) for feature in schema.features]
    assert kinds == [("number", ()), ("category", ("a", "b")), ("number", ()), ("date", ())]
    assert_array_equal(schema.encode(X), ENCODED)
    assert count_rows(X) == 4
    for row in range(4):
        assert_array_equal(schema.encode(take_rows(X, [row])), [ENCODED[row]])


def test_schema_survives_json_and_pickle():
    schema = learn_schema(pd.DataFrame(CELLS), pd.Series(["x", "y", "x", "y"], name="label"))
    assert schema.target == "label"
    assert msgspec.json.decode(msgspec.json.encode(schema), type=Schema) == schema
    assert pickle.loads(pickle.dumps(schema)) == schema


def test_a_float64_array_is_neither_copied_nor_shadowed():
    X, y = np.zeros((4000, 1000)), np.arange(4000) % 2
    tracemalloc.start()
    encoded = learn_schema(X, y).encode(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoded is X
    assert peak < X.nbytes / 50


def test_arrays_need_no_frame_library():
    code = (
        "import sys; from certboost._schema import learn_schema;"
        "learn_schema([[1.0], [2.0]], ['a', 'b']).encode([[3]]);"
        "print({'pandas', 'polars', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_sparse_rows_stay_sparse_and_the_input_is_untouched():
    X = sp.csr_matrix(([1.0, 2.0, 5.0], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    encoded = learn_schema(X, [0, 1]).encode(X)
    assert encoded.format == "csr"
    assert_array_equal(encoded.data, [3, 5])
    assert_array_equal(X.data, [1, 2, 5])


@pytest.mark.parametrize("wrap", [np.array, sp.csc_array, pd.DataFrame, pl.DataFrame])
def test_infinity_is_refused_by_place(wrap):
    X = np.ones((3, 2))
    schema = learn_schema(X, [0, 1, 1])
    X[2, 1] = -np.inf
    with pytest.raises(InputError, match=r"1', row 2 .*infinite"):
        schema.encode(wrap(X))


def test_masked_cells_are_missing():
    X = np.ma.masked_equal([[1], [-9]], -9)
    assert_array_equal(learn_schema(X, [0, 1]).encode(X), [[1], [NAN]])


def test_frames_are_matched_by_name():
    schema = learn_schema(pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [0, 1])
    assert_array_equal(schema.encode(pd.DataFrame({"z": ["?"], " B": [3], "a": [1]})), [[1, 3]])
    with pytest.raises(InputError, match="needs the column 'b'"):
        schema.encode(pd.DataFrame({"a": [1], "c": [3]}))
    with pytest.raises(InputError, match="X has 3 features, but certboost is expecting 2"):
        schema.encode([[1, 2, 3]])


def test_one_column_never_serves_two_features():
    schema = learn_schema(pd.DataFrame({"x": [1, 2], "X": [3, 4]}), [0, 1])
    with pytest.raises(InputError, match="needs the column 'X'"):
        schema.encode(pd.DataFrame({"x": [1]}))


def test_levels_come_from_the_rows_and_not_from_the_dtype():
    X = pd.DataFrame({"c": pd.Categorical(["a", "b", "held out", None])})
    schema = learn_schema(X[:2], [0, 1])
    assert_array_equal(schema.encode(X), [[0], [1], [NAN], [NAN]])
    assert_array_equal(schema.unseen(X), [1])


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_text_that_only_held_out_rows_have_is_missing(dtype):
    X = pd.DataFrame({"note": [None, None, "rare"]}, dtype=dtype)
    assert_array_equal(learn_schema(X[:2], [0, 1]).encode(X), [[NAN]] * 3)


def test_numbers_in_place_of_words_are_a_warning():
    with pytest.warns(CertboostWarning, match="holds numbers, but its levels are words"):
        learn_schema([["a"], ["b"]], [0, 1]).encode([[0], [1]])


@pytest.mark.parametrize("categorical", [[1], [False, True], ["b"]])
def test_numbers_can_be_named_as_categories(categorical):
    X = pd.DataFrame({"a": [1, 2, 3], "b": [30.0, NAN, 7.0]})
    schema = learn_schema(X, [0, 1, 1], categorical=categorical)
    assert schema.features == (Feature("a"), Feature("b", "category", (7, 30)))
    assert_array_equal(schema.encode(pd.DataFrame({"a": [0], "b": ["30"]})), [[0, 1]])


@pytest.mark.parametrize("categorical", [[2], [-1], [True], "b", [0.5]])
def test_a_bad_choice_of_categories_is_explained(categorical):
    with pytest.raises(InputError, match="categorical_features"):
        learn_schema(np.eye(2), [0, 1], categorical=categorical)


def test_spellings_merge_and_the_merge_is_reported():
    X = [["Paris"], ["Paris "], ["PARIS"], ["Zu\u0308rich"], ["Zürich"]]
    schema = learn_schema(X, [0, 1, 0, 1, 0])
    assert schema.features[0].levels == ("Paris", "Zürich")
    with pytest.warns(CertboostWarning, match="read 'PARIS' as 'Paris'"):
        assert_array_equal(schema.encode(X).ravel(), [0, 0, 0, 1, 1])


def test_letter_case_is_kept_where_it_may_carry_meaning():
    schema = learn_schema([["AA"], ["Aa"], ["aa"]], [0, 1, 0])
    assert_array_equal(schema.encode([["aa"], ["Aa"], ["aA"]]).ravel(), [2, 1, NAN])


def test_stray_text_among_many_numbers_is_an_error():
    X = pd.DataFrame({"w": [*map(str, range(30)), "heavy"]})
    with pytest.raises(InputError, match=r"'w', row 30 .*'heavy' is not a number"):
        learn_schema(X, np.arange(31) % 2)


def test_a_frame_with_a_few_numbers_and_words_is_read_as_categories_with_a_warning():
    with pytest.warns(CertboostWarning, match="mixes numbers and words"):
        schema = learn_schema(pd.DataFrame({"doors": ["2", "3", "4", "5more"]}), Y)
    assert_array_equal(schema.encode(pd.DataFrame({"doors": [4, 2]})), [[2], [0]])


@pytest.mark.parametrize(
    "y",
    [
        np.array([-1, 1, -1], np.int8),
        np.array([True, False, True]),
        np.array([0.5, 1.5, 0.5], np.float32),
        np.array([" no", "NA", " no"]),
        np.array(["a", "A", "a"], object),
        np.array([2**60 + 1, 2**60, 2**60]),
    ],
)
def test_labels_come_back_as_given(y):
    schema = learn_schema(np.eye(3), y)
    assert_array_equal(schema.class_array, np.unique(y), strict=True)
    assert_array_equal(schema.class_array[schema.encode_labels(y)], y, strict=True)


def test_a_class_that_only_held_out_rows_have():
    schema = learn_schema(np.eye(2), [">50K", "<=50K"])
    assert_array_equal(schema.encode_labels([">50K", "new"], strict=False), [1, -1])
    with pytest.raises(InputError, match=r"label '>50K\.'.*Did you mean '>50K'"):
        schema.encode_labels([">50K."])
    assert learn_schema(np.eye(2), [1, 1], classes=[3, 1, 2]).classes == (1, 2, 3)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "target y is None"),
        ([1, 1, 1], "only one class"),
        ([0.1, 0.2, 0.3], "continuous"),
        ([0, 1], "3 rows and 2 labels"),
        (["a", NAN, "b"], "no label .* row 1"),
        (pd.Series(["a", "b", pd.NA], dtype="string"), "no label .* row 2"),
        (pl.Series([None, 0, 1]), "no label .* row 0"),
        ([0, 1, np.inf], "infinity"),
        (["a", 1, 2], "Unknown label type: int and str"),
        (np.eye(3), "1d array"),
    ],
)
def test_bad_labels_are_explained(y, message):
    with pytest.raises(InputError, match=message):
        learn_schema(np.eye(3), y)


def test_a_column_of_labels_is_flattened_with_a_warning():
    with pytest.warns(UserWarning, match="column-vector y"):
        assert_array_equal(as_labels([[0], [1]]), [0, 1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], "Reshape your data"),
        ([[1, 2], [3]], "differ in length"),
        (np.empty((2, 0)), r"0 feature\(s\)"),
        ([[1j], [2j]], "Complex data"),
        ([[{}], [{}]], "holds a dict"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "More than one column is named 'a'"),
        (np.zeros((2, _limits.MAX_COLUMNS + 1)), "100,001 columns"),
    ],
)
def test_bad_rows_are_explained(X, message):
    with pytest.raises(InputError, match=message):
        learn_schema(X, [0, 1])


def test_limits_on_levels_and_classes():
    X = np.arange(_limits.MAX_LEVELS + 1)[:, None]
    with pytest.raises(InputError, match="50,001 levels in column 'x0'"):
        learn_schema(X, X[:, 0] % 2, categorical=[0])
    with pytest.raises(InputError, match="1,001 classes"):
        learn_schema(X, X[:, 0] % (_limits.MAX_CLASSES + 1))


def test_rows_are_read_while_another_thread_is_still_importing_polars(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", types.ModuleType("polars"))
    model = BoostClassifier().fit(np.array([[0.0], [1.0]]), [0, 1])
    assert model.predict(np.array([[1.0], [0.0]])).tolist() == [1, 0]
