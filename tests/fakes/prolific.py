"""Prolific's API as its reference describes it, and the two pages of its site that a participant passes."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from http.cookies import SimpleCookie

from tests.fakes.server import FakeServer, Response

TOKEN = "prolific-token-for-tests"
COUNTRIES = {"0": "United Kingdom", "1": "United States", "2": "Ireland", "13": "Spain"}
LANGUAGES = {"19": "English", "59": "Spanish"}
REQUIRED = [
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
]
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "COMPLETED",
}
START = datetime(2026, 1, 1, tzinfo=UTC)


class Error(Exception):
    def __init__(self, status, detail, **headers):
        body = {"error": {"status": status, "error_code": 140000 + status, "title": "Error", "detail": detail}}
        self.response = Response(status, body, headers)


def new_id():
    return secrets.token_hex(12)


class FakeProlific(FakeServer):
    """`fault(request)` may name a mishap for an API call: "throttled", "down", or "lost" after the work is done."""

    def __init__(self):
        super().__init__()
        self.studies, self.submissions = {}, {}
        self.filters = {"current-country-of-residence": COUNTRIES, "first-language": LANGUAGES}
        self.fee, self.funds, self.largest_page, self.retry_after = 0.428, 10**9, 2, 0
        self.published, self.paid = [], []
        self.fault = lambda request: None

    @property
    def study(self):
        [study] = self.studies.values()
        return study

    def cost(self, reward, places):
        return round(reward * places * (1 + self.fee))

    # What participants do.

    def accept(self, participant=None, study=None):
        """Take a place, if the study offers one, and return the submission with the URL that it leads to."""
        with self.lock:
            study = study or self.study
            if study["status"] != "ACTIVE" or len(self._holding_places(study)) >= study["total_available_places"]:
                return None
            submission = {"id": new_id(), "study_id": study["id"], "participant": participant or new_id()}
            ids = {"PROLIFIC_PID": submission["participant"], "STUDY_ID": study["id"], "SESSION_ID": submission["id"]}
            url = re.sub(r"{{%(\w+)%}}", lambda found: ids[found[1]], study["external_study_url"])
            self.submissions[submission["id"]] = submission
            submission.update(status="ACTIVE", entered_code=None, completed_at=None, url=url)
            return submission

    def submit(self, submission, code, minutes=5):
        with self.lock:
            completed_at = (START + timedelta(minutes=minutes)).isoformat()
            submission.update(status="AWAITING REVIEW", entered_code=code, completed_at=completed_at)
            study = self.studies[submission["study_id"]]
            taken = self._holding_places(study)
            if len(taken) == study["total_available_places"] and all(other["status"] != "ACTIVE" for other in taken):
                study["status"] = "AWAITING REVIEW"

    def code_type(self, submission):
        codes = self.studies[submission["study_id"]]["completion_codes"]
        return next(code["code_type"] for code in codes if code["code"] == submission["entered_code"])

    def _holding_places(self, study):
        return [s for s in self._of(study["id"]) if s["status"] not in ("RETURNED", "TIMED-OUT")]

    def _of(self, study_id):
        return [submission for submission in self.submissions.values() if submission["study_id"] == study_id]

    # HTTP.

    def respond(self, request):
        if not request.path.startswith("/api/v1/"):
            return self._page(request)
        fault = self.fault(request)
        try:
            if request.headers.get("Authorization") != f"Token {TOKEN}":
                raise Error(401, "Invalid token.")
            if fault == "throttled":
                raise Error(429, "Request was throttled.", **{"Retry-After": self.retry_after})
            if fault == "down":
                return Response(502, "<h1>Bad gateway</h1>")
            response = self._api(request)
        except Error as error:
            response = error.response
        return None if fault == "lost" else response

    def _page(self, request):
        if request.path == "/take-part":
            submission = self.accept()
            return Response(302, "", {"Location": submission["url"], "Set-Cookie": f"submission={submission['id']}"})
        if request.path == "/submissions/complete":
            submission = self.submissions[SimpleCookie(request.headers["Cookie"])["submission"].value]
            self.submit(submission, request.query["cc"])
            return Response(200, f"<h1>Submitted as {self.code_type(submission)}</h1>")
        return Response(404)

    def _api(self, request):
        body = request.json
        match request.method, *request.path.removeprefix("/api/v1/").split("/"):
            case "GET", "filters", "":
                listed = [{"filter_id": name, "type": "select", "choices": of} for name, of in self.filters.items()]
                return Response(200, {"results": [{"filter_id": "age", "type": "range"}, *listed]})
            case "POST", "study-cost-calculator", "":
                return Response(200, {"total_cost": float(self.cost(body["reward"], body["total_available_places"]))})
            case "GET", "studies", "":
                return self._paged(request, [s for s in self.studies.values() if s["status"] == request.query["state"]])
            case "POST", "studies", "":
                return Response(201, self._create(body))
            case "GET", "studies", study_id, "":
                return Response(200, self._find(self.studies, study_id))
            case "DELETE", "studies", study_id, "":
                if self._find(self.studies, study_id)["status"] != "UNPUBLISHED":
                    raise Error(400, "Published studies cannot be deleted.")
                del self.studies[study_id]
                return Response(200)
            case "PATCH", "studies", study_id, "":
                return Response(200, self._add_places(self._find(self.studies, study_id), **body))
            case "POST", "studies", study_id, "transition", "":
                return Response(200, self._transition(self._find(self.studies, study_id), body["action"]))
            case "GET", "submissions", "":
                return self._paged(request, [self._listed(found) for found in self._of(request.query["study"])])
            case "GET", "submissions", submission_id, "":
                return Response(200, self._find(self.submissions, submission_id))
            case "POST", "submissions", submission_id, "transition", "" if body["action"] == "APPROVE":
                return Response(200, self.approve(self._find(self.submissions, submission_id)))
        raise Error(404, "Not found.")

    def _find(self, table, key):
        if key not in table:
            raise Error(404, "Not found.")
        return table[key]

    def _paged(self, request, rows):
        page, size = int(request.query.get("page", 1)), min(int(request.query.get("page_size", 20)), self.largest_page)
        if page > 1 and (page - 1) * size >= len(rows):
            raise Error(404, "Invalid page.")
        following = f"{self.url}{request.path}?page={page + 1}" if page * size < len(rows) else None
        return Response(
            200, {"results": rows[(page - 1) * size : page * size], "_links": {"next": {"href": following}}}
        )

    def _listed(self, submission):
        return {
            "id": submission["id"],
            "participant_id": submission["participant"],
            "status": submission["status"],
            "started_at": START.isoformat(),
            "completed_at": submission["completed_at"],
            "study_code": submission["entered_code"],
        }

    def _create(self, body):
        problems = {field: ["This field is required."] for field in REQUIRED if not body.get(field)}
        for chosen in body.get("filters", []):
            if not set(chosen["selected_values"]) <= set(self.filters.get(chosen["filter_id"], ())):
                problems["filters"] = ["Unknown filter or choice."]
        if body.get("project", "first") != "first":
            problems["project"] = ["Project not found."]
        if problems:
            raise Error(400, problems)
        study = body | {"id": new_id(), "status": "UNPUBLISHED"}
        return self.studies.setdefault(study["id"], study)

    def _transition(self, study, action):
        if (study["status"], action) not in TRANSITIONS:
            raise Error(400, f"Cannot {action} a study that is {study['status']}.")
        if action == "PUBLISH":
            self._reserve(study["reward"], study["total_available_places"])
            self.published.append(study["id"])
        study["status"] = TRANSITIONS[study["status"], action]
        return study

    def _add_places(self, study, total_available_places):
        added = total_available_places - study["total_available_places"]
        if added < 0:
            raise Error(400, {"total_available_places": ["Only increasing is allowed."]})
        self._reserve(study["reward"], added)
        study["total_available_places"] += added
        if added and study["status"] in ("AWAITING REVIEW", "COMPLETED"):
            study["status"] = "ACTIVE"
        return study

    def _reserve(self, reward, places):
        if self.cost(reward, places) > self.funds:
            raise Error(400, "Insufficient funds.")
        self.funds -= self.cost(reward, places)

    def approve(self, submission):
        if submission["status"] == "AWAITING REVIEW":
            submission["status"] = "APPROVED"
            self.paid.append(submission["id"])
        elif submission["status"] != "APPROVED":
            raise Error(400, f"Cannot approve a submission that is {submission['status']}.")
        return submission
