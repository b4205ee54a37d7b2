from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from annotation.accounts.access import UserRequest
from annotation.accounts.credentials import redeem_link


@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if (user := redeem_link(secret)) is None:
        return render(request, "accounts/spent_link.html", status=403)
    login(request, user)
    request.session["came_by_link"] = True
    return redirect("home")


@login_required
def password(request: UserRequest) -> HttpResponse:
    # A link is also the way back in for someone who has forgotten their password.
    knows_old = request.user.has_usable_password() and not request.session.get("came_by_link")
    form = (PasswordChangeForm if knows_old else SetPasswordForm)(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session["came_by_link"] = False
        messages.success(request, "Your password is set.")
        return redirect("home")
    return render(request, "site/form.html", {"form": form, "title": "Set your password", "action": "Save"})
