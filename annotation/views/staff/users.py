"""Admins manage accounts and roles."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from annotation.access import Role, admin_required, is_admin, role_of
from annotation.curation import users
from annotation.views.staff.answers import reporting, valid
from learning.errors import Refusal


@require_http_methods(["GET", "HEAD", "POST"])
@admin_required
def index(request: HttpRequest) -> HttpResponse:
    form = users.NewUserForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return _page(
                request, name=form.cleaned_data["name"], password=users.add_user(**form.cleaned_data)
            )
        except Refusal as refusal:
            form.add_error("name", str(refusal))
    return _page(request, form)


@require_POST
@admin_required
def access(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(User, pk=pk)
    with reporting(request):
        users.set_access(account, **valid(users.AccessForm(request.POST)))
        messages.success(request, f"{account.username}: {role_of(account) or 'switched off'}.")
    return redirect("overview" if account == request.user and not is_admin(account) else "users")


@require_POST
@admin_required
def password(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(User, pk=pk)
    if account == request.user:
        return redirect("password")
    return _page(request, name=account.username, password=users.reset_password(account))


def _page(
    request: HttpRequest, form: users.NewUserForm | None = None, name: str = "", password: str = ""
) -> HttpResponse:
    # A new password is shown in the answer itself: a message would pass through a cookie.
    context = {
        "form": form or users.NewUserForm(),
        "accounts": User.objects.order_by("username"),
        "roles": Role.choices,
        "name": name,
        "password": password,
    }
    return render(request, "staff/manage/users.html", context)
