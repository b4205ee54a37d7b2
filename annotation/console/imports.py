from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.accounts.access import UserRequest, requires
from annotation.accounts.models import Role
from annotation.jobs.queue import enqueue
from annotation.jobs.work import imports
from labeling.models import Campaign

_KINDS = {"items": imports.items, "votes": imports.votes}


class UploadForm(forms.Form):
    holds = forms.ChoiceField(label="The file holds", choices=[(name, name.title()) for name in _KINDS])
    file = forms.FileField(help_text="Items: columns id, text and source. Votes: item, annotator and label.")


@requires(Role.ADMIN)
def upload(request: UserRequest, campaign: Campaign) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        arguments = {"file": imports.store_upload(file)}
        kind = _KINDS[form.cleaned_data["holds"]]
        job = enqueue(kind, f"Import {file.name}", campaign=campaign, by=request.user, arguments=arguments)
        return redirect("job", job.pk)
    return render(request, "console/imports/upload.html", {"campaign": campaign, "form": form})


urlpatterns = [path("campaigns/<slug:slug>/import/", upload, name="upload")]
