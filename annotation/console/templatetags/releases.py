from django import template
from django.contrib.auth.models import User

from annotation.accounts.access import role_of
from annotation.accounts.models import Role

register = template.Library()


@register.filter
def may_import_releases(user: User) -> bool:
    return role_of(user) >= Role.RESEARCHER
