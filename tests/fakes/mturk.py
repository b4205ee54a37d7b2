"""Mechanical Turk's Requester API and its worker site, with the limits and errors that Amazon documented."""

import html
import re
import secrets
from collections import Counter
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from urllib.parse import parse_qsl, urlencode
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from django.utils import timezone

from tests.fakes.server import FakeServer, Response

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/"
LOCALE, APPROVAL_RATE = "00000000000000000071", "000000000000000000L0"
PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
DAY, CENT = 86_400, Decimal("0.01")


class RequestError(Exception):
    def __init__(self, code, message, kind="RequestError"):
        self.body = {
            "__type": kind,
            "Message": f"{message} ({round(_now() * 1000)})",
            "TurkErrorCode": f"AWS.MechanicalTurk.{code}",
        }


def _now():
    return timezone.now().timestamp()


def _new_id():
    return f"3{secrets.token_hex(15)[:29].upper()}"


def _require(condition, name):
    if not condition:
        raise RequestError("ParameterValidationError", f"The value of {name} is not valid.", "ParameterValidationError")


@dataclass
class Worker:
    id: str
    country: str = "GB"
    approval_rate: int = 100


@dataclass
class Hit:
    id: str
    terms: dict
    page: str
    places: int
    expires: float
    created: float
    assignments: list = field(default_factory=list)

    @property
    def place_cost(self):
        reward = Decimal(self.terms["Reward"])
        share = Decimal("0.4" if self.places >= 10 else "0.2")
        return reward + max(CENT, (reward * share).quantize(CENT, ROUND_HALF_UP))

    @property
    def at_work(self):
        return [work for work in self.assignments if "AssignmentStatus" not in work and work["Deadline"] > _now()]

    @property
    def submitted(self):
        return [work for work in self.assignments if "AssignmentStatus" in work]

    @property
    def available(self):
        return self.places - len(self.at_work) - len(self.submitted) if self.expires > _now() else 0

    def admits(self, worker):
        def holds(need):
            if need["QualificationTypeId"] == LOCALE:
                return {"Country": worker.country} in need["LocaleValues"]
            return worker.approval_rate >= need["IntegerValues"][0]

        is_new = all(work["WorkerId"] != worker.id for work in self.at_work + self.submitted)
        return self.available and is_new and all(map(holds, self.terms.get("QualificationRequirements", [])))

    def describe(self):
        return {
            **{
                key: value
                for key, value in self.terms.items()
                if key not in {"UniqueRequestToken", "LifetimeInSeconds"}
            },
            "HITId": self.id,
            "HITStatus": "Assignable" if self.available else "Unassignable" if self.at_work else "Reviewable",
            "MaxAssignments": self.places,
            "CreationTime": self.created,
            "Expiration": self.expires,
            "NumberOfAssignmentsPending": len(self.at_work),
            "NumberOfAssignmentsAvailable": self.available,
            "NumberOfAssignmentsCompleted": sum(work["AssignmentStatus"] != "Submitted" for work in self.submitted),
        }


class FakeMTurk(FakeServer):
    """`fault(operation)` is asked before each call, and may name what goes wrong with it.

    "throttled" and "broken" refuse the call. "unheard" hangs up before it takes effect, and "unanswered" after.
    """

    def __init__(self, balance="1000.00"):
        super().__init__()
        self.balance = Decimal(balance)
        self.hits, self.work, self.tokens = {}, {}, {}
        self.ledger = {}
        self.calls = Counter()
        self.page_size = 100
        self.fault = lambda operation: None

    def fail_once(self, operation, how):
        faults = {operation: how}
        self.fault = lambda operation: faults.pop(operation, None)

    # What workers do

    def accept(self, hit, worker):
        """The new assignment's id, or None if the HIT is not open to this worker."""
        with self.lock:
            if not hit.admits(worker):
                return None
            deadline = _now() + hit.terms["AssignmentDurationInSeconds"]
            work = {"HITId": hit.id, "WorkerId": worker.id, "AcceptTime": _now(), "Deadline": deadline}
            work["AssignmentId"] = _new_id()
            hit.assignments.append(work)
            self.work[work["AssignmentId"]] = work
            return work["AssignmentId"]

    def submit(self, assignment_id, /, document=None, **fields):
        with self.lock:
            work = self.work[assignment_id]
            hit = self.hits[work["HITId"]]
            assert work in hit.at_work
            answers = "".join(
                f"<Answer><QuestionIdentifier>{name}</QuestionIdentifier><FreeText>{escape(text)}</FreeText></Answer>"
                for name, text in fields.items()
            )
            if document is None:
                document = (
                    '<?xml version="1.0" encoding="ASCII"?>'
                    f'<QuestionFormAnswers xmlns="{SCHEMAS}2005-10-01/QuestionFormAnswers.xsd">'
                    f"{answers.encode('ascii', 'xmlcharrefreplace').decode()}</QuestionFormAnswers>"
                )
            delay = hit.terms.get("AutoApprovalDelayInSeconds", 30 * DAY)
            work.update(
                AssignmentStatus="Submitted", Answer=document, SubmitTime=_now(), AutoApprovalTime=_now() + delay
            )

    def frame_url(self, hit, assignment_id=PREVIEW, submit_to=None):
        """The worker site's page, which shows the HIT in a sandboxed frame."""
        query = {"assignmentId": assignment_id, "hitId": hit.id, "turkSubmitTo": submit_to or f"{self.url}/"}
        return f"{self.url}/frame?{urlencode(query)}"

    def _worker_site(self, request):
        if request.path == "/frame":
            source = html.escape(f"/question?{urlencode(request.query)}")
            return Response(
                body='<!doctype html><title>Worker site</title><meta name="viewport" content="width=device-width">'
                f'<iframe src="{source}" sandbox="allow-scripts allow-forms" style="width:100%;height:95vh"></iframe>'
            )
        if request.path == "/question":
            return Response(body=self.hits[request.query["hitId"]].page)
        if (request.method, request.path) != ("POST", "/mturk/externalSubmit"):
            return Response(404)
        fields = dict(parse_qsl(request.body.decode(), keep_blank_values=True))
        fields.pop("hitId", None)
        if (assignment_id := fields.pop("assignmentId", "")) not in self.work:
            return Response(400, "There was a problem submitting your results for this HIT.")
        self.submit(assignment_id, **fields)
        return Response(body="The HIT has been successfully submitted.")

    # The Requester API

    def respond(self, request):
        if (request.method, request.path) != ("POST", "/"):
            return self._worker_site(request)
        self.requests.clear()
        service, _, operation = request.headers["X-Amz-Target"].partition(".")
        assert service == "MTurkRequesterServiceV20170117"
        assert "/us-east-1/mturk-requester/aws4_request" in request.headers["Authorization"]
        self.calls[operation] += 1
        match fault := self.fault(operation):
            case "throttled":
                return Response(400, {"__type": "ThrottlingException", "message": "Rate exceeded"})
            case "broken":
                return Response(500, {"__type": "ServiceFault", "Message": "Try again."})
            case "suspicious":
                signed = request.headers["Authorization"]
                return Response(400, {"__type": "InvalidSignatureException", "message": f"Wrong signature: {signed}"})
            case "unheard":
                return None
        try:
            response = Response(200, getattr(self, operation)(**request.json) or {})
        except RequestError as error:
            response = Response(400, error.body)
        return None if fault == "unanswered" else response

    def GetAccountBalance(self):
        return {"AvailableBalance": str(self.balance)}

    def CreateHIT(self, **terms):
        token, question = terms.get("UniqueRequestToken"), terms["Question"]
        if earlier := self._used(token):
            raise RequestError("HitAlreadyExists", f'The HIT with ID "{earlier}" already exists.')
        _require(re.fullmatch(r"\d+(\.\d{0,2})?", terms["Reward"]), "Reward")
        for name, most in {"Title": 128, "Description": 2000, "Keywords": 1000, "RequesterAnnotation": 255}.items():
            _require(len(terms.get(name, "")) <= most, name)
        for name in ["LifetimeInSeconds", "AssignmentDurationInSeconds"]:
            _require(30 <= terms[name] <= 365 * DAY, name)
        _require(0 <= terms.get("AutoApprovalDelayInSeconds", 0) <= 30 * DAY, "AutoApprovalDelayInSeconds")
        needs = terms.get("QualificationRequirements", [])
        _require(len(needs) <= 10 and all(map(self._is_requirement, needs)), "QualificationRequirements")
        _require(len(question.encode()) <= 65_535 and max(question) <= "\uffff", "QuestionXML")
        _require(terms.get("MaxAssignments", 1) >= 1, "MaxAssignments")
        expires = _now() + terms["LifetimeInSeconds"]
        hit = Hit(_new_id(), terms, self._page_of(question), terms.get("MaxAssignments", 1), expires, _now())
        self._require_funds(hit.places * hit.place_cost)
        self.hits[hit.id] = hit
        self.tokens[token] = (_now(), hit.id)
        return {"HIT": hit.describe()}

    def GetHIT(self, HITId):
        return {"HIT": self._hit(HITId).describe()}

    def ListHITs(self, **paging):
        return self._page("HITs", list(self.hits.values()), Hit.describe, **paging)

    def CreateAdditionalAssignmentsForHIT(self, HITId, NumberOfAdditionalAssignments, UniqueRequestToken=None):
        hit = self._hit(HITId)
        if earlier := self._used(UniqueRequestToken):
            raise RequestError("DuplicateRequest", f"This request was processed before, with the id {earlier}.")
        _require(NumberOfAdditionalAssignments > 0, "NumberOfAdditionalAssignments")
        if _now() < hit.created + 5:
            raise RequestError("InvalidHITState", "This HIT cannot be extended yet.")
        if hit.places < 10 <= hit.places + NumberOfAdditionalAssignments:
            raise RequestError("InvalidMaximumAssignmentsIncrease", "This HIT cannot have 10 or more assignments.")
        self._require_funds(NumberOfAdditionalAssignments * hit.place_cost)
        hit.places += NumberOfAdditionalAssignments
        self.tokens[UniqueRequestToken] = (_now(), _new_id())

    def UpdateExpirationForHIT(self, HITId, ExpireAt):
        hit, token = self._hit(HITId), f"{HITId} {int(ExpireAt)}"
        if self._used(token):
            raise RequestError("DuplicateRequest", "The idempotency token has already been processed.")
        hit.expires = max(ExpireAt, _now())
        self.tokens[token] = (_now(), HITId)

    def ListAssignmentsForHIT(self, HITId, **paging):
        hit = self._hit(HITId)
        for work in hit.submitted:
            if work["AssignmentStatus"] == "Submitted" and work["AutoApprovalTime"] <= _now():
                self.ApproveAssignment(work["AssignmentId"])
        # No order is documented, so this is not that of submission.
        return self._page("Assignments", sorted(hit.submitted, key=lambda work: work["AssignmentId"]), dict, **paging)

    def ApproveAssignment(self, AssignmentId):
        work = self._undecided(AssignmentId)
        cost = self.hits[work["HITId"]].place_cost
        self._require_funds(cost)
        self.balance -= cost
        self.ledger[AssignmentId] = int(cost * 100)
        work["AssignmentStatus"] = "Approved"

    def RejectAssignment(self, AssignmentId, RequesterFeedback):
        _require(RequesterFeedback.strip(), "RequesterFeedback")
        self._undecided(AssignmentId).update(AssignmentStatus="Rejected", RequesterFeedback=RequesterFeedback)

    def _used(self, token):
        _require(token is None or 1 <= len(token) <= 64, "UniqueRequestToken")
        used_at, result = self.tokens.get(token, (0, None))
        return result if token and _now() < used_at + DAY else None

    def _hit(self, hit_id):
        if hit_id not in self.hits:
            raise RequestError("HITDoesNotExist", f"Hit {hit_id} does not exist.")
        return self.hits[hit_id]

    def _undecided(self, assignment_id):
        if self.work[assignment_id].get("AssignmentStatus") != "Submitted":
            raise RequestError("InvalidAssignmentState", "This operation can be called with a status of: Submitted")
        return self.work[assignment_id]

    def _require_funds(self, amount):
        if amount > self.balance:
            raise RequestError("InsufficientFunds", "This Requester has insufficient funds in their account.")

    def _page(self, key, everything, describe, MaxResults=10, NextToken="0"):
        """Even the last page with anything on it has a token. An empty one follows."""
        _require(1 <= MaxResults <= 100, "MaxResults")
        page = everything[int(NextToken) :][: min(MaxResults, self.page_size)]
        more = {"NextToken": str(int(NextToken) + len(page))} if page else {}
        return {key: list(map(describe, page)), "NumResults": len(page), **more}

    @staticmethod
    def _is_requirement(need):
        if need["QualificationTypeId"] == LOCALE:
            countries = [value["Country"] for value in need["LocaleValues"]]
            most = {"In": 30, "EqualTo": 1}.get(need["Comparator"], 0)
            return 1 <= len(countries) <= most and all(re.fullmatch("[A-Z]{2}", country) for country in countries)
        return (need["QualificationTypeId"], need["Comparator"]) == (APPROVAL_RATE, "GreaterThanOrEqualTo")

    @staticmethod
    def _page_of(question):
        space = f"{{{SCHEMAS}2011-11-11/HTMLQuestion.xsd}}"
        try:
            root = ElementTree.fromstring(question)
        except ElementTree.ParseError:
            root = ElementTree.Element("broken")
        tags = [element.tag for element in root.iter()]
        _require(tags == [f"{space}HTMLQuestion", f"{space}HTMLContent", f"{space}FrameHeight"], "QuestionXML")
        _require(root[0].text.lstrip().lower().startswith("<!doctype html>"), "QuestionXML")
        return root[0].text
