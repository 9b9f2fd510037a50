"""sitepred user: accounts of curators and admins."""

import getpass
import sys
from typing import Any

from django.core.management.base import CommandParser

from annotation.management.base import SitepredCommand
from learning.errors import Refusal

ROLES = ("admin", "curator")


class Command(SitepredCommand):
    help = "Add and list curators and admins, and change their passwords and roles."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make an account")
        password = actions.add_parser("password", help="give an account a new password")
        role = actions.add_parser("role", help="change an account's role, and switch it on")
        disable = actions.add_parser("disable", help="switch an account off")
        actions.add_parser("list", help="list the accounts")
        for action in (add, password, role, disable):
            action.add_argument("name", metavar="NAME")
        for action in (add, role):
            action.add_argument("--role", choices=ROLES, required=True)
        for action in (add, password):
            action.add_argument(
                "--password-stdin",
                action="store_true",
                help="read the password from standard input (default: ask at a terminal, "
                "else print a random one)",
            )

    def handle(self, *args: Any, action: str, name: str = "", **options: Any) -> None:
        from django.contrib.auth.models import User

        from annotation.access import Role, role_of
        from annotation.curation import users

        if action == "list":
            for user in User.objects.order_by("username"):
                self.stdout.write(f"{user.username}\t{role_of(user) or 'switched off'}")
        elif action == "add":
            chosen = _chosen_password(options["password_stdin"])
            password = users.add_user(name, options["role"], chosen)
            self._report(f"Added the {options['role']} {name}.", password, chosen)
        elif (account := User.objects.filter(username__iexact=name).first()) is None:
            raise Refusal(f"There is no user named {name}. `sitepred user list` shows who there is.")
        elif action == "password":
            chosen = _chosen_password(options["password_stdin"])
            self._report(f"{name} has a new password.", users.reset_password(account, chosen), chosen)
        else:
            kept = Role.ADMIN if account.is_superuser else Role.CURATOR
            users.set_access(account, options.get("role", kept), active=action == "role")
            self.say(f"{name}: {role_of(account) or 'switched off'}.")

    def _report(self, message: str, password: str, chosen: str | None) -> None:
        if chosen is None:
            self.say(f"{message} The password, which is not shown again:")
            self.stdout.write(password)
        else:
            self.say(message)


def _chosen_password(from_stdin: bool) -> str | None:
    """None asks for a random one."""
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    password = getpass.getpass("Password (empty for a random one): ")
    if password and getpass.getpass("Again: ") != password:
        raise Refusal("The two passwords differ.")
    return password or None
