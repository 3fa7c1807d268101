"""The keys under a recipe's `data`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

Layout = Literal["classes", "patients", "files", "bids", "manifest", "table"]
Plane = Literal["axial", "coronal", "sagittal"]
ColumnRole = Literal["path", "label", "patient", "mask", "side", "x0", "y0", "x1", "y1"]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[Text], BeforeValidator(_as_list, json_schema_input_type=Any)]
Numbers = Annotated[
    list[float], BeforeValidator(_as_list, json_schema_input_type=list[float] | float)
]


def _key(description: str, default: Any = None) -> Any:
    return Field(default=default, description=description)


class DataOptions(BaseModel):
    """Says where the data is and how to read it. Most data needs only a path."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    path: str | None = _key("A folder, a manifest, a table or one scan.")
    layout: Layout | None = _key("How the data is arranged, where that is ambiguous.")
    patient: str | None = _key(
        "The column that names the patient, or a regular expression whose first group takes "
        "the patient from each relative path."
    )
    planes: Texts | None = _key(
        "Names for a picture's planes or a volume's fourth axis; `grey` mixes colours. "
        "Three-plane TIFFs in patient folders default to [pre, flair, post]."
    )
    channels: dict[str, str] | Texts | None = _key(
        "The channels to use, or each name with the wildcard pattern of its file or series, or "
        "with its column in a manifest."
    )
    mask: str | None = _key(
        "The wildcard pattern of the masks, their column in a manifest, or `none` to use no masks."
    )
    mask_labels: Numbers | None = _key("The mask values that count as tumour. Default: not zero.")
    align_to: str | None = _key("The channel whose grid the other channels and the mask take.")
    columns: dict[ColumnRole, str] | None = _key(
        "A manifest's own names for its columns, such as {path: file, x0: left}."
    )
    table: str | None = _key("A clinical table to join: CSV, TSV or xlsx.")
    sheet: str | None = _key("The sheet of an xlsx file, by name or by number from 1.")
    id: str | None = _key("The clinical table's column that is matched to patients or file names.")
    label: str | None = _key("The column to predict, or `mask` to take labels from the masks.")
    classes: dict[Text, Texts] | None = _key("Merges labels: {low: [1, 2], high: [3, 4]}.")
    normal: Text | None = _key("The tumour-free class, where its name does not tell.")
    positive: Text | None = _key("The positive class, where its name does not tell.")
    where: dict[str, Texts] | None = _key(
        "Keeps the samples whose columns have these values: {site: [a, b], age: '>= 18'}."
    )
    exclude: Texts | None = _key("Samples, folders or patients to leave out; wildcards work.")
    unit: Literal["slice", "scan"] = _key("What gets a label: each slice or each scan.", "slice")
    plane: Plane = _key("How volumes are sliced.", "axial")
    on_error: Literal["stop", "skip"] = _key(
        "`stop` lists every fault at once; `skip` leaves the faulty samples out and counts them.",
        "stop",
    )

    @field_validator("channels", "planes")
    @classmethod
    def _distinct_names(cls, names: Any) -> Any:
        if names is not None and not 0 < len(names) == len({name.lower() for name in names}):
            raise ValueError("give at least one name, and each name once")
        return names
