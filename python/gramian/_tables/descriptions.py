"""The parameters and attributes of the table estimators, for their docstrings."""

from gramian._base import compression

DESCRIPTIONS = {
    "machine": (
        "{'auto', 'learned', 'svm', 'logistic', 'ridge', 'perceptron'}",
        "'auto' chooses by validation between the learned kernel and a tuned support vector "
        "machine. It is 'svm' if a kernel or a value to try is given. 'learned' takes the learned "
        "kernel without a contest. 'logistic' and 'perceptron' only classify.",
    ),
    "kernel": (
        "str, Kernel, list or None",
        "The kernels to try on the encoded columns. An expression may name columns of X, as in "
        "``columns(rbf, ['age', 'sex'])``.",
    ),
    "C": ("float, list or None", "The costs of an error to try. None searches."),
    "gamma": (
        "float, list or None",
        "The values to try where the kernel leaves gamma out, on the scaled columns. None "
        "searches.",
    ),
    "epsilon": (
        "float, list or None",
        "The sizes of error that cost a support vector machine nothing, in the target's units.",
    ),
    "nu": ("float, list or None", "Selects the ν form of the support vector machine."),
    "metric": (
        "str or None",
        "What the machine and its parameters are chosen by, named as for ``gramian fit --metric``. "
        "None is log loss for classes, and squared error for numbers.",
    ),
    "class_weight": (
        "dict, 'balanced' or None",
        "'balanced' gives each class the same total weight. A dict goes from class to a factor on "
        "the weights of its rows.",
    ),
    "threshold": (
        "float or None",
        "For two classes, the least probability at which ``pos_label`` is predicted. None predicts "
        "the most probable class.",
    ),
    "pos_label": ("label or None", "The class that ``threshold`` is for. None is ``classes_[1]``."),
    "time_limit": (
        "float or None",
        "Gives the best model found in about so many seconds. The model then depends on the "
        "computer's speed.",
    ),
    "approximate": (
        "bool, str or None",
        "True trains in a time that grows about as the rows do. ``'cells'`` or ``'low_rank'`` "
        "names the method, and a size may follow, as in ``'cells:16000'``. False trains exactly. "
        "None lets the fit decide by the time that it would take, as ``gramian fit`` does.",
    ),
    "folds": ("int", "The folds of the cross-validation that tunes parameters."),
    "group_column": (
        "column of X or None",
        "Rows that share its value stay on one side of every split, as with ``groups``.",
    ),
    "time_column": (
        "column of X or None",
        "Every split tests rows that are later in this column than those that it trains on.",
    ),
    "weight_column": ("column of X or None", "It holds what ``sample_weight`` would."),
    "column_types": (
        "dict or None",
        "From a column of X to 'number', 'category', 'text', 'sequence', 'date' or 'ignored', in "
        "place of what is inferred. 'literal' is categories in which every spelling counts, such "
        "as 'NA'.",
    ),
    "missing_values": (
        "value, list, dict or None",
        "What else means missing in X and y, such as -9999. A dict gives values by column.",
    ),
    "date_order": ("{'dmy', 'mdy'} or None", "How to read strings such as '01/02/2024'."),
    "random_state": (
        "int, RandomState or None",
        "Draws the splits and the samples. An int is the program's ``--seed``.",
    ),
    "verbose": ("bool", "Print each stage of a fit to ``sys.stdout``."),
    "machine_": ("str", "'svm', 'logistic', 'ridge', 'perceptron' or 'compressed'."),
    "support_vectors_": ("{ndarray, sparse matrix}", "The machine's vectors, as encoded features."),
    "compression_": compression.DESCRIPTION,
    "kernel_": ("Kernel", "The machine's kernel, on the encoded columns."),
    "best_params_": ("dict", "The parameters that were chosen or given."),
    "choice_": (
        "dict",
        "The ``winner``, and the ``reason`` in a sentence. ``scores`` has each contender's "
        "``metric`` on so many validation ``rows``, and is empty if there was no contest.",
    ),
    "held_out_scores_": (
        "dict",
        "The scores on rows that took no part in the encoding or the choice. Empty if there were "
        "too few rows.",
    ),
    "baselines_": (
        "dict",
        "The accuracy or R² of a 'linear' and of a 'constant' model on those rows.",
    ),
    "calibration_": (
        "dict or None",
        "What intervals, sets and p-values rest on: so many held-out ``rows``, which count as "
        "``effective_rows`` and allow a ``highest_level``. If the fit was ``by_time``, "
        "``measured`` has the ``coverage`` at a ``level`` on the latest ``rows``. A detector also "
        "has the ``false_alarm_rate`` that it was set not to exceed. None if no rows could be held "
        "out.",
    ),
    "column_types_": ("dict", "From each column of X to the type that it was given."),
    "n_features_in_": ("int", "The number of columns in training, without the target."),
}
