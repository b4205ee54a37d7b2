from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from annotation.accounts.access import campaigns_for, releases_for, role_of
from annotation.accounts.models import Role
from annotation.jobs.models import Job


def jobs_for(user: User) -> QuerySet[Job]:
    """A user's own jobs, those of campaigns that they run, and those of releases that they can read."""
    if role_of(user) == Role.ADMIN:
        return Job.objects.all()
    return Job.objects.filter(
        Q(by=user) | Q(campaign__in=campaigns_for(user, Role.ADMIN)) | Q(release__in=releases_for(user))
    )
