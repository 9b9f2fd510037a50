"""Accounts and their roles. One is switched off, never deleted, so that its name stays its own."""

import secrets

from django import forms
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from annotation.access import Role
from learning.errors import Refusal


class NewUserForm(forms.Form):
    name = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices)


class AccessForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)
    active = forms.BooleanField(required=False)


def add_user(name: str, role: str, password: str | None = None) -> str:
    """Returns the password, which is a random one unless one was given."""
    user = User(username=User.normalize_username(name), is_staff=True, is_superuser=Role(role) == Role.ADMIN)
    if "@" in user.username:
        raise Refusal("A name is shown in public beside its decisions, so it cannot be an e-mail address.")
    taken = Refusal(f"There is already a user named {name}.")
    if User.objects.filter(username__iexact=user.username).exists():
        raise taken
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    try:
        with transaction.atomic():
            return reset_password(user, password)
    except IntegrityError:
        raise taken from None


def reset_password(user: User, password: str | None = None) -> str:
    """Returns the new password, which is a random one unless one was given. The user's sessions end."""
    if password is None:
        password = secrets.token_hex(10)
    else:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise Refusal(" ".join(error.messages)) from None
    user.set_password(password)
    user.save(update_fields=["password"] if user.pk else None)
    return password


@transaction.atomic
def set_access(user: User, role: str, active: bool = True) -> None:
    """Change a role, or switch an account off or on, unless that would leave no admin."""
    # The lock keeps two admins from demoting each other at the same moment.
    admins = list(User.objects.select_for_update().filter(is_superuser=True, is_active=True).order_by("pk"))
    admin = Role(role) == Role.ADMIN
    if admins == [user] and not (admin and active):
        raise Refusal(f"{user.username} is the last admin. Make someone else an admin first.")
    user.is_staff, user.is_superuser, user.is_active = True, admin, active
    user.save(update_fields=["is_staff", "is_superuser", "is_active"])
