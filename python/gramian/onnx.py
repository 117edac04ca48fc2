"""Importing this module lets ``skl2onnx`` convert gramian's estimators, also within pipelines.

The converters copy the graph that the engine writes for ``gramian.export`` into the larger model.
"""

import re
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_outlier_detector

import gramian
from gramian import _core
from gramian._base.persistence import StoredEstimator
from gramian._estimators.compressed import COMPRESSED_ESTIMATORS
from gramian._exporting import engine_messages, sections_to_export
from gramian._tables.base import TableEstimator

try:
    import onnx
    from skl2onnx import update_registered_converter
    from skl2onnx._parse import _parse_sklearn_classifier, _parse_sklearn_simple_model
    from skl2onnx.common import data_types
except ModuleNotFoundError as error:
    raise ImportError(
        "gramian.onnx needs skl2onnx: pip install 'gramian[onnx]'. gramian.export needs nothing."
    ) from error

__all__: list[str] = []

_TYPES = onnx.TensorProto
_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "raw_scores": [False, True],
    "nocl": [False, True],
}
# skl2onnx has no types to annotate with: its scopes, operators, containers and variables are Any.


class _Builder:
    """Adds nodes to the model that skl2onnx is making."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def node(self, kind: str, inputs: list[str], output: str = "", **attributes: object) -> str:
        output = output or self._scope.get_unique_variable_name(f"gramian_{kind}")
        self._add(kind, inputs, [output], attributes)
        return output

    def integers(self, values: list[int]) -> str:
        name: str = self._scope.get_unique_variable_name("gramian_integers")
        self._container.add_initializer(name, _TYPES.INT64, [len(values)], values)
        return name

    def column(self, values: str) -> str:
        return self.node("Reshape", [values, self.integers([-1, 1])])

    def copy(self, graph: onnx.GraphProto) -> None:
        for tensor in graph.initializer:
            self._add("Constant", [], [tensor.name], {"value": tensor})
        for node in graph.node:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            self._add(node.op_type, list(node.input), list(node.output), attributes)

    def _add(
        self, kind: str, inputs: list[str], outputs: list[str], attributes: dict[str, object]
    ) -> None:
        name = self._scope.get_unique_operator_name(f"gramian_{kind}")
        version = self._container.target_opset
        self._container.add_node(kind, inputs, outputs, op_version=version, name=name, **attributes)


def _engine_model(estimator: BaseEstimator, prefix: str = "") -> onnx.ModelProto:
    sections = sections_to_export(estimator)
    with engine_messages(estimator):
        part = _core.onnx_part(sections, prefix)
    return onnx.load_from_string(part)


def _width(value: onnx.ValueInfoProto) -> int:
    axes = value.type.tensor_type.shape.dim
    return int(axes[1].dim_value) if len(axes) > 1 else 1


def _element_type(variable: Any) -> int:
    return int(variable.type.to_onnx_type().tensor_type.elem_type)


def _number_type(operator: Any) -> Any:
    """The outputs are doubles only if the first input is."""
    is_double = _element_type(operator.inputs[0]) == _TYPES.DOUBLE
    return data_types.DoubleTensorType if is_double else data_types.FloatTensorType


def _parse(scope: Any, model: BaseEstimator, inputs: list[Any], custom_parsers: Any = None) -> Any:
    """Declares the outputs, under the names that scikit-learn's own estimators get."""
    if is_classifier(model):
        # As for scikit-learn's SVC and LinearSVC, only probabilities are turned into dicts.
        has_probabilities = hasattr(model, "predict_proba")
        parse = _parse_sklearn_classifier if has_probabilities else _parse_sklearn_simple_model
        return parse(scope, model, inputs, custom_parsers=custom_parsers)
    operator = scope.declare_local_operator(_alias(type(model)), model)
    operator.inputs = inputs
    for name in ("label", "scores") if is_outlier_detector(model) else ("variable",):
        operator.outputs.append(scope.declare_local_variable(name, data_types.FloatTensorType()))
    return operator.outputs


def _scores_both_classes(model: Any) -> bool:
    """skl2onnx gives each of two classes a score, but one score only for LinearSVC."""
    return len(model.classes_) == 2 and not isinstance(model, gramian.LinearSVC)


def _set_shapes(operator: Any) -> None:
    model = operator.raw_operator
    results = _engine_model(model).graph.output
    rows, numbers = operator.inputs[0].get_first_dimension(), _number_type(operator)
    if is_classifier(model):
        is_text = results[0].type.tensor_type.elem_type == _TYPES.STRING
        labels = data_types.StringTensorType if is_text else data_types.Int64TensorType
        width = 2 if _scores_both_classes(model) else _width(results[-1])
        types = [labels([rows]), numbers([rows, width])]
    elif is_outlier_detector(model):
        types = [data_types.Int64TensorType([rows, 1]), numbers([rows, 1])]
    else:
        types = [numbers([rows, _width(results[0])])]
    for variable, its_type in zip(operator.outputs, types, strict=True):
        variable.type = its_type


def _connect_numbers(operator: Any, wanted: onnx.ValueInfoProto, builder: _Builder) -> None:
    widths = [variable.type.shape[-1] for variable in operator.inputs]
    if all(widths) and sum(widths) != _width(wanted):
        raise ValueError(
            f"{type(operator.raw_operator).__name__} takes {_width(wanted)} features, but is "
            f"given {sum(widths)}."
        )
    parts = [builder.node("Cast", [given.full_name], to=_TYPES.DOUBLE) for given in operator.inputs]
    builder.node("Concat", parts, wanted.name, axis=1)


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _places_by_name(columns: list[str], inputs: list[str | None]) -> dict[str, int]:
    """The place of each column that an input is named after, even with altered punctuation."""
    places = {name: inputs.index(name) for name in columns if name in inputs}
    left = {name: _letters_and_digits(name) for name in columns if name not in places}
    free = [_letters_and_digits(n) if n and n not in places else None for n in inputs]
    for name, key in left.items():
        if key not in free:
            continue
        if free.count(key) > 1 or list(left.values()).count(key) > 1:
            raise ValueError(
                f"The names of the inputs do not tell which is the column {name!r}. Give each "
                "input exactly its column's name."
            )
        places[name] = free.index(key)
    return places


def _column_places(model: Any, used: list[str], inputs: list[str | None]) -> dict[str, int]:
    """`inputs` has a name for each given column, or None if it is a part of a wider tensor."""
    named = {} if model._numbered else _places_by_name(model._names, inputs)
    absent = [name for name in used if name not in named]
    if not absent:
        return named
    in_order = {name: place for place, name in enumerate(model._names)}
    if named and not (None in inputs and named.items() <= in_order.items()):
        raise ValueError(
            f"No input is named after the column {absent[0]!r}, though other inputs have the names "
            f"of columns. {type(model).__name__} was fitted on {model._names}."
        )
    if len(inputs) != model.n_features_in_:
        raise ValueError(
            f"{type(model).__name__} was fitted on {model.n_features_in_} columns, but is given "
            f"{len(inputs)}."
        )
    return in_order


def _connect_columns(operator: Any, wanted: list[onnx.ValueInfoProto], builder: _Builder) -> None:
    """The columns may come in one tensor or in many."""
    model = operator.raw_operator
    given = [(v, place) for v in operator.inputs for place in range(v.type.shape[-1] or 1)]
    used = [name for name, kind in model._model.columns() if kind != "ignored"]
    names = [v.raw_name if (v.type.shape[-1] or 1) == 1 else None for v, _ in given]
    places = _column_places(model, used, names)
    for name, value in zip(used, wanted, strict=True):
        variable, place = given[places[name]]
        needed, found = value.type.tensor_type.elem_type, _element_type(variable)
        allowed = (_TYPES.STRING, _TYPES.INT32, _TYPES.INT64)
        if found not in allowed if needed == _TYPES.STRING else found == _TYPES.STRING:
            what = (
                "strings or integers" if needed == _TYPES.STRING else "numbers, and dates as days"
            )
            raise ValueError(f"In ONNX, the column {name!r} must be given as {what}.")
        column = builder.node("Gather", [variable.full_name, builder.integers([place])], axis=1)
        builder.node("Cast", [column], value.name, to=needed)


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model = operator.raw_operator
    part = _engine_model(model, scope.get_unique_variable_name("gramian") + "/")
    if container.target_opset < (needed := part.opset_import[0].version):
        raise ValueError(f"This {type(model).__name__} needs a target_opset of at least {needed}.")
    builder = _Builder(scope, container)
    if isinstance(model, TableEstimator):
        _connect_columns(operator, list(part.graph.input), builder)
    else:
        _connect_numbers(operator, part.graph.input[0], builder)
    builder.copy(part.graph)
    results = _results(model, part.graph, container, builder)
    for variable, result in zip(operator.outputs, results, strict=True):
        builder.node("Cast", [result], variable.full_name, to=_element_type(variable))


def _results(model: Any, graph: onnx.GraphProto, container: Any, builder: _Builder) -> list[str]:
    """The engine's outputs, in the shapes that skl2onnx gives."""
    names = [value.name for value in graph.output]
    if not is_classifier(model):
        return [builder.column(v.name) if _width(v) == 1 else v.name for v in graph.output]
    if model.classes_.dtype.kind == "f" and (model.classes_ != np.round(model.classes_)).any():
        raise ValueError("skl2onnx takes only labels that are whole numbers or strings.")
    wants_scores = container.get_options(model, {"raw_scores": False})["raw_scores"]
    if len(names) == 3 and not wants_scores:
        return [names[0], names[2]]
    if len(model.classes_) > 2:
        return names[:2]
    scores = builder.column(names[1])
    if _scores_both_classes(model):
        scores = builder.node("Concat", [builder.node("Neg", [scores]), scores], axis=1)
    return [names[0], scores]


def _alias(estimator: type) -> str:
    return f"Gramian{estimator.__name__}"


def _register() -> None:
    for estimator in (
        *(getattr(gramian, name) for name in gramian.__all__),
        *COMPRESSED_ESTIMATORS,
    ):
        if isinstance(estimator, type) and issubclass(estimator, StoredEstimator):
            update_registered_converter(
                estimator,
                _alias(estimator),
                _set_shapes,
                _convert,
                parser=_parse,
                options=_CLASSIFIER_OPTIONS,
            )


_register()
