from typing import Any

from django.urls import reverse

from annotation.jobs.kinds import kind
from annotation.jobs.models import Job
from annotation.jobs.work.training import retrain
from labeling.models import Campaign, Release
from labeling.progress import Progress
from labeling.releases.sealing import seal_release


@kind("seal-release")
def seal(job: Job, progress: Progress) -> dict[str, Any]:
    options = dict(job.arguments)
    name, campaigns = options.pop("name"), list(Campaign.objects.filter(slug__in=options.pop("campaigns")))
    sealed_before_a_crash = Release.objects.filter(name=name, created_at__gt=job.created_at, campaigns=campaigns[0])
    release = (job.attempts > 1 and sealed_before_a_crash.first()) or seal_release(
        name, campaigns, **options, progress=progress
    )
    retrain(release)
    return {"release": release.name, "url": reverse("release", args=[release.name])}
