"""Django's translation in the email's language: its catalogues first, and then Django's own."""

from typing import Any

from django.template import Context
from django.utils import translation
from django.utils.translation import trans_real

from renderers.engines.django.expressions import Missing
from renderers.engines.django.output import OUTPUT
from renderers.runtime.language import Language

#: Django has no public way to activate anything but a language's name.
_ACTIVE: Any = trans_real._active  # type: ignore[attr-defined]


class Translations:
    """Django's active translations, from when it is made until `deactivate`."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._django = trans_real.translation(language.formats.lower())
        self.to_language = self._django.to_language
        self._outer = getattr(_ACTIVE, "value", None)
        _ACTIVE.value = self

    def deactivate(self) -> None:
        if self._outer is None:
            del _ACTIVE.value
        else:
            _ACTIVE.value = self._outer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._django, name)

    def gettext(self, message: str) -> str:
        found = self._language.translate(message)
        return self._django.gettext(message) if found is message else found

    def ngettext(self, singular: str, plural: str, count: int) -> str:
        found = self._language.translate(singular, plural, count)
        if (found is singular or found is plural) and count == int(count):
            return self._django.ngettext(singular, plural, int(count))
        return found


def language_tag(node: Any, context: Context) -> str:
    """Django's own would lose the email's catalogues, after the block too."""
    outer, code = _ACTIVE.value, node.language.resolve(context)
    if code != translation.get_language():
        translation.activate(code) if code is not None else translation.deactivate_all()
    try:
        return str(node.nodelist.render(context))
    finally:
        _ACTIVE.value = outer


def written_message(node: Any) -> str | None:
    """The id that `{% translate %}` looks up, if the template spells it out."""
    literal = getattr(node.filter_expression.var, "literal", None)
    return literal.replace("%", "%%") if isinstance(literal, str) else None


def is_plain(node: Any) -> bool:
    return bool(written_message(node)) and not (
        node.noop or node.asvar or node.filter_expression.filters
    )


def translate_tag(node: Any, context: Context) -> str:
    return _translated(node, context, written_message(node) or "").replace("%%", "%")


def blocktranslate_tag(node: Any, context: Context) -> str:
    out = OUTPUT.get()
    if node.asvar:
        context[node.asvar] = out.capture(_message_with_holes, node, context)
        return ""
    if out.values is None:
        return out.capture(_message_with_holes, node, context)
    return _message_with_holes(node, context)


def _message_with_holes(node: Any, context: Context) -> str:
    given = {name: value.resolve(context) for name, value in node.extra_context.items()}
    singular, names = node.render_token_list(node.singular)
    plural, count = None, 1
    with context.push(given):
        if node.plural and node.counter:
            plural, more = node.render_token_list(node.plural)
            names += more
            count = context[node.countervar] = node.counter.resolve(context)
            if type(count) is Missing:
                raise count.error()
        message = _translated(node, context, singular, plural, count)
        try:
            message % dict.fromkeys(names, "")
        except (KeyError, ValueError, TypeError):  # As Django does with a faulty translation.
            message = singular if plural is None or count == 1 else plural
        return message % _Printed(context)


class _Printed:
    """Prints each value as `%` asks for it, which is in the order of the translation."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __getitem__(self, name: str) -> str:
        out, context = OUTPUT.get(), self._context
        value = context.get(name, Missing(name) if out.run.strict else "")
        return out.print(out.localized(value, context), not context.autoescape)


def _translated(
    node: Any, context: Context, singular: str, plural: str | None = None, count: Any = 1
) -> str:
    about = node.message_context.resolve(context) if node.message_context else None
    if plural is None:
        return translation.pgettext(about, singular) if about else translation.gettext(singular)
    if about:
        return translation.npgettext(about, singular, plural, count)
    return translation.ngettext(singular, plural, count)
