import io
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.accounts.access import UserRequest, campaigns_for, releases_for
from annotation.accounts.models import Role
from annotation.console.forms import refusals_on
from annotation.jobs.queue import enqueue
from annotation.jobs.work.releases import seal
from labeling.releases.exporting import export_to_zip
from labeling.releases.formats import FORMATS
from labeling.releases.store import check_name


class ReleaseForm(forms.Form):
    name = forms.SlugField(max_length=50, help_text="A release never changes, so give each a name of its own.")
    campaigns = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    seed = forms.IntegerField(initial=0, help_text="Shuffles the texts that no release has held before.")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["campaigns"].choices = campaigns_for(user, Role.RESEARCHER).values_list("slug", "title")  # type: ignore[attr-defined]


@login_required
def new_release(request: UserRequest) -> HttpResponse:
    form = ReleaseForm(request.user, request.POST or None, initial={"campaigns": request.GET.getlist("campaigns")})
    if form.is_valid():
        with refusals_on(form):
            check_name(name := form.cleaned_data["name"])
            return redirect("job", enqueue(seal, f"Seal {name}", by=request.user, arguments=form.cleaned_data).pk)
    return render(request, "site/form.html", {"form": form, "title": "Make a release", "action": "Seal release"})


@login_required
def release(request: UserRequest, name: str) -> HttpResponse:
    release = get_object_or_404(releases_for(request.user), name=name)
    return render(request, "console/releases/release.html", {"release": release, "formats": FORMATS})


@login_required
def download(request: UserRequest, name: str, format: str) -> FileResponse:
    release = get_object_or_404(releases_for(request.user), name=name)
    if format not in FORMATS:
        raise Http404
    export_to_zip(release, archive := io.BytesIO(), format)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{name}-{format}.zip")


urlpatterns = [
    path("new/release/", new_release, name="new-release"),
    path("releases/<slug:name>/", release, name="release"),
    path("releases/<slug:name>/download/<slug:format>/", download, name="download"),
]
