from typing import Any

from django import template

from annotation.jobs.models import Job
from labeling.models import Release

register = template.Library()


@register.inclusion_tag("console/runs/of_release.html")
def release_runs(release: Release) -> dict[str, Any]:
    jobs = list(release.jobs.filter(kind="train").exclude(state=Job.State.DONE).order_by("pk"))
    return {
        "jobs": jobs,
        "training": any(job.unfinished for job in jobs),
        "runs": release.runs.order_by("track"),
    }
