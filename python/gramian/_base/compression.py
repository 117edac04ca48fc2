"""What compression did to a model."""

from typing import Any

DESCRIPTION = (
    "dict",
    "``vectors``, ``bytes``, ``seconds_per_row`` and ``score``, each with the endings ``_before`` "
    "and ``_after``. The ``metric`` is 'accuracy' or 'r2' on so many ``held_out_rows``, or without "
    "targets the ``agreement`` with the original. Only for a result of ``gramian.compress``.",
)


class Compression(dict[str, Any]):
    """The figures of a compression, by name. It prints as a table."""

    def __repr__(self) -> str:
        lines = [f"Compression, measured on {self['held_out_rows']} held-out rows:"]
        lines.append(f"  {'':<16}{'before':>12}{'after':>12}")
        forms = {"vectors": "d", "bytes": "d", "seconds_per_row": ".2e", "score": ".4f"}
        for name, form in forms.items():
            before, after = self[f"{name}_before"], self[f"{name}_after"]
            note = f"  ({self['metric']})" if name == "score" else ""
            lines.append(f"  {name:<16}{before:>12{form}}{after:>12{form}}{note}")
        lines.append(f"  {'agreement':<28}{self['agreement']:>12.4f}")
        return "\n".join(lines)
