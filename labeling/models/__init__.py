from labeling.models.annotators import Annotator, Exclusion
from labeling.models.campaigns import Campaign
from labeling.models.decisions import Decision, Ruling
from labeling.models.items import Batch, Item
from labeling.models.payments import Payment
from labeling.models.releases import Release, SplitAssignment
from labeling.models.votes import Lease, Marker, Report, Vote, Withdrawal

__all__ = [
    "Annotator",
    "Batch",
    "Campaign",
    "Decision",
    "Exclusion",
    "Item",
    "Lease",
    "Marker",
    "Payment",
    "Release",
    "Report",
    "Ruling",
    "SplitAssignment",
    "Vote",
    "Withdrawal",
]
