"""The forms of the upload page: the file, and the corrections to how it is read."""

from dataclasses import fields
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from labeling.importing.previews import Preview
from labeling.importing.sampling import LENGTH_UNITS, Sampling
from labeling.reading import Options, Schema, limits
from labeling.reading.options import NO_COLUMN, SEPARATORS

HOLDS = {"items": "Items to label", "votes": "Votes collected elsewhere", "controls": "Control items, with answers"}
_AUTOMATIC = {"": "Automatic"}
_ENCODINGS = {
    "": "UTF-8, or as the file says",
    "cp1252": "Western European, Windows (cp1252)",
    "macintosh": "Western European, Mac (macintosh)",
    "utf-16": "UTF-16",
    "gb18030": "Chinese, simplified (gbk)",
    "big5": "Chinese, traditional (big5)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp1257": "Baltic (cp1257)",
    "cp1258": "Vietnamese (cp1258)",
    "windows-874": "Thai (windows-874)",
    "shift_jis": "Japanese (shift_jis)",
    "euc-kr": "Korean (euc-kr)",
}
_SAMPLING = [field.name for field in fields(Sampling)]


class UploadForm(forms.Form):
    holds = forms.ChoiceField(label="The file holds", choices=HOLDS, initial="items", widget=forms.RadioSelect)
    file = forms.FileField(help_text="CSV, TSV, Excel (xlsx), JSON, JSON Lines, Parquet or plain text; also gzipped.")

    def clean_file(self) -> UploadedFile:
        if self.cleaned_data["file"].size > limits.FILE_BYTES:
            raise forms.ValidationError(f"The file is over the limit of {limits.FILE_BYTES // limits.MB:,} MB.")
        return self.cleaned_data["file"]


class CorrectionsForm(forms.Form):
    """Its labels are the words of the commands' flags, which the reader's messages name."""

    encoding = forms.ChoiceField(choices=_ENCODINGS)
    file_format = forms.ChoiceField(
        choices=_AUTOMATIC | {"csv": "Columns (csv)", "text": "A sentence a line (text)", "json": "JSON"}
    )
    separator = forms.ChoiceField(choices=_AUTOMATIC | {name: name.capitalize() for name in SEPARATORS})
    quotes = forms.ChoiceField(choices=_AUTOMATIC | {"csv": "Wrap cells (csv)", "text": "Are part of the text"})
    header_line = forms.IntegerField(min_value=0, help_text="0 if there is no header.")
    sheet = forms.CharField(max_length=100, help_text="Of a workbook.")
    per_source = forms.IntegerField(label="Items per source label", min_value=1, help_text="Empty takes them all.")
    seed = forms.IntegerField(help_text="The same seed draws the same items.")
    min_length = forms.IntegerField(min_value=0)
    max_length = forms.IntegerField(min_value=0)
    length_in = forms.ChoiceField(choices={unit: unit.capitalize() for unit in LENGTH_UNITS})
    skip_other_labels = forms.BooleanField(help_text="For a corpus of several languages.")

    def __init__(self, data: Any, schema: Schema, holds: str) -> None:
        super().__init__(data, label_suffix="")
        self.titles = {column: column.capitalize() for column in schema.names}
        self.titles["label"] = {"items": "Source label", "controls": "Answer label"}.get(holds, "Label")
        self._required_columns = schema.required
        for column, title in self.titles.items():
            self.fields[f"{column}_column"] = forms.CharField(label=f"{title} column", widget=forms.Select)
        if holds == "votes":
            for name in _SAMPLING:
                del self.fields[name]
        for field in self.fields.values():
            field.required = False

    def options(self) -> Options:
        given = self.cleaned_data
        return Options(
            format=given["file_format"],
            columns={column: name for column in self.titles if (name := given[f"{column}_column"])},
            **{name: given[name] for name in ("encoding", "separator", "quotes", "header_line", "sheet")},
        )

    def sampling(self) -> Sampling:
        given = {name: self.cleaned_data.get(name) for name in _SAMPLING}
        return Sampling(**{name: value for name, value in given.items() if value not in (None, "")})

    def offer_columns(self, preview: Preview) -> None:
        first = preview.records[0][1] if preview.records else preview.header
        names = [name.strip() or cell for name, cell in zip(preview.header, first, strict=True)]
        numbered = {str(number): f"{number}: {name[:30]}" for number, name in enumerate(names, 1)}
        for column in self.titles:
            choices = _AUTOMATIC | numbered | ({} if column in self._required_columns else {NO_COLUMN: "None"})
            # While the file cannot be read, the choice that was made stays on offer.
            chosen = self.data.get(f"{column}_column", "")
            choices.setdefault(chosen, chosen)
            self.fields[f"{column}_column"].widget.choices = list(choices.items())

    def sections(self) -> list[dict[str, Any]]:
        """The fields in groups. A group is open if it is much used, or holds something that was entered."""
        groups = {
            "Columns and encoding": [*(f"{column}_column" for column in self.titles), "encoding"],
            "Layout": ["file_format", "separator", "quotes", "header_line", "sheet"],
            "Sampling": [name for name in self.fields if name in _SAMPLING],
        }
        return [
            {
                "title": title,
                "fields": [self[name] for name in names],
                "open": "encoding" in names or any(self.data.get(name) for name in names if name != "length_in"),
            }
            for title, names in groups.items()
            if names
        ]
