from django.urls import include, path

from annotation.crowd.mturk import uploads, views

_console = [
    path("", views.channel_page, name="mturk"),
    path("new/", views.price, name="mturk-price"),
    path("confirm/", views.confirm, name="mturk-post-hits"),
    path("postings/<int:posting_id>/budget/", views.set_budget, name="mturk-set-budget"),
    path("postings/<int:posting_id>/cancel/", views.cancel, name="mturk-cancel-posting"),
    path("import/", uploads.upload, name="mturk-import-results"),
    path("review/", views.review, name="mturk-review"),
    path("review/<int:assignment_id>/approve/", views.approve, name="mturk-approve"),
    path("review/<int:assignment_id>/reject/", views.reject, name="mturk-reject"),
]

urlpatterns = [path("campaigns/<slug:slug>/crowd/mturk/", include(_console))]
