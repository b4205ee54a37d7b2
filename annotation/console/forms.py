from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from labeling.errors import Refusal


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a lower layer's refusal as an error of the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))
