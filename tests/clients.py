"""Calls the site as a script would, and does the work that it queues."""

from django.core.cache import cache
from rest_framework.test import APIClient

from annotation.accounts.credentials import issue_token
from annotation.jobs import execution
from annotation.jobs.models import Job


class Api:
    """Paths are below /api/v1/. Each call states the status that it expects, and gives the parsed body."""

    def __init__(self, user=None, token=None):
        cache.clear()  # Throttles count by user id, and ids come round again in the next test.
        self.client = APIClient(HTTP_AUTHORIZATION=f"Token {token or issue_token(user)}")

    def call(self, method, path, data=None, status=200, format="json"):
        options = {} if method == "get" else {"format": format}
        response = getattr(self.client, method)(f"/api/v1/{path}", data, **options)
        content = response.getvalue()
        assert response.status_code == status, content
        return response.json() if response.get("Content-Type") == "application/json" else content

    def get(self, path, status=200, **query):
        return self.call("get", path, query, status)

    def all(self, path, **query):
        return self.get(path, **query)["results"]

    def post(self, path, status=201, **data):
        uploads = any(hasattr(value, "read") for value in data.values())
        return self.call("post", path, data, status, "multipart" if uploads else "json")

    def finish(self, path, **data):
        """Queue a job, do it, and give what polling it then shows."""
        job = self.post(path, 202, **data)
        assert job["state"] == "waiting"
        do_job(job["id"])
        return self.get(f"jobs/{job['id']}/")


def do_job(job_id):
    execution.perform(job_id, execution.claim(job_id))
    return Job.objects.get(pk=job_id)
