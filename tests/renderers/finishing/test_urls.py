"""A value stays in its part of a link."""

import json
import re
from functools import cache
from urllib.parse import parse_qsl

import pytest
from ada_url import URL
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import TemplateRenderError
from tests.support.dialects import JINJA, every_dialect
from tests.support.folders import in_memory

MJML = "<mjml><mj-body><mj-section><mj-column>{}</mj-column></mj-section></mj-body></mjml>"
#: A file that holds a link, and how to read the link from its email.
FORMS = {
    "html": ("t.html", '<a href="{}">Go</a>'),
    "mjml": ("t.mjml", MJML.format('<mj-button href="{}">Go</mj-button>')),
    "markdown": ("t.md", "---\nsubject: s\n---\n[Go](<{}>)"),
    "sentence": ("t.html", "<p>Go to {}.</p>"),
    "text": ("t.txt", "Go to {}."),
}


def terms(template, plus):
    """The template's texts in quotes and its variables bare, with `plus` between them."""
    pieces = enumerate(re.split(r"\[\[(\w+)]]", template))
    return plus.join(piece if index % 2 else json.dumps(piece) for index, piece in pieces if piece)


def formatted(template, field):
    names = re.findall(r"\[\[(\w+)]]", template)
    return json.dumps(re.sub(r"\[\[\w+]]", field, template)), "".join(f"{n}, " for n in names)


def braces(template):
    return template.replace("[[", "{{ ").replace("]]", " }}")


def prepended(template):
    return " | prepend: ".join(reversed(terms(template, "\0").split("\0")))


def step_by_step(template):
    first, *others = terms(template, "\0").split("\0")
    return f"{{% set u = {first} ~ '' %}}" + "".join(f"{{% set u = u ~ {o} %}}" for o in others)


#: The ways to build a URL as `u`, before it is printed: the engine's suffix, and the tags.
BUILDERS = {
    "~": ("j2", lambda t: f"{{% set u = {terms(t, ' ~ ')} %}}"),
    "+": ("j2", lambda t: f"{{% set u = {terms(t, ' + ')} %}}"),
    "steps": ("j2", step_by_step),
    "join": ("j2", lambda t: f"{{% set u = [{terms(t, ', ')}]|join %}}"),
    "%": ("j2", lambda t: "{{% set u = {} % ({}) %}}".format(*formatted(t, "%s"))),
    "|format": ("j2", lambda t: "{{% set u = {}|format({}) %}}".format(*formatted(t, "%s"))),
    ".format": ("j2", lambda t: "{{% set u = {}.format({}) %}}".format(*formatted(t, "{}"))),
    "set": ("j2", lambda t: f"{{% set u %}}{braces(t)}{{% endset %}}"),
    "append": ("liquid", lambda t: f"{{% assign u = {terms(t, ' | append: ')} %}}"),
    "prepend": ("liquid", lambda t: f"{{% assign u = {prepended(t)} %}}"),
    "capture": ("liquid", lambda t: f"{{% capture u %}}{braces(t)}{{% endcapture %}}"),
    "add": ("dtl", lambda t: f"{{% with u={terms(t, '|add:')} %}}"),
}


def built(form, template, builder):
    """The files of an email that builds its link, and hands it to a partial to print."""
    file, pattern = FORMS[form]
    suffix, build = BUILDERS[builder]
    partial = f"_link{file[1:]}.{suffix}"
    include = f'{{% include "{partial}" %}}' + "{% endwith %}" * (suffix == "dtl")
    return {f"{file}.{suffix}": pattern.format(build(template) + include), partial: "{{ u }}"}


def linker(form, template, builder=None):
    file, pattern = FORMS[form]
    files = {file: pattern.format(JINJA.fill(template))}
    if builder:
        files = built(form, template, builder)
    renderer = in_memory(files)

    def link(**context):
        email = renderer.render("t", context)
        if form in ("sentence", "text"):
            return email.text.removeprefix("Go to ").removesuffix(".")
        return LexborHTMLParser(email.html).css_first("a").attributes["href"]

    return link


ENCODED = [
    ("https://e.test/u/[[v]]/open?t=1", "a#b", "https://e.test/u/a%23b/open?t=1"),
    ("https://e.test/u/[[v]]/open?t=1", "a?b", "https://e.test/u/a%3Fb/open?t=1"),
    ("https://e.test/u/[[v]]/open?t=1", "a b", "https://e.test/u/a%20b/open?t=1"),
    ("https://e.test/u/[[v]]?t=1", "a\\b#", "https://e.test/u/a%5Cb%23?t=1"),
    ("https://e.test/#/u/[[v]]?t=1", "a?b", "https://e.test/#/u/a%3Fb?t=1"),
    ("[[site]]/u/[[v]]/open", "a#b", "https://e.test/u/a%23b/open"),
    ("[[site]]/#/u/[[v]]/open", "a b", "https://e.test/#/u/a%20b/open"),
    ("mailto:a@e.test?subject=No#[[v]]", "7&bcc=x", "mailto:a@e.test?subject=No#7%26bcc%3Dx"),
    ("mailto:a@e.test?subject=Q&A:[[v]]", "&bcc=x", "mailto:a@e.test?subject=Q&A:%26bcc%3Dx"),
    ("mailto:help@[[v]]", "?bcc=x@e.test", "mailto:help@%3Fbcc=x@e.test"),
    ("[[scheme]]://[[host]]/u/[[v]].pdf", "a#b", "https://e.test/u/a%23b.pdf"),
    ("https://e.test/?[[v]]&t=1", "a=1#b", "https://e.test/?a=1%23b&t=1"),
    ("https://e.test/?[[v]]=1", "a&b", "https://e.test/?a%26b=1"),
    ("https://e.test/?id=7[[v]]&t=1", "#top", "https://e.test/?id=7%23top&t=1"),
    ("https://e.test/?q=R[[v]]D", "&", "https://e.test/?q=R%26D"),
    ("https://e.test/?q=tag:[[v]]", "&admin=1", "https://e.test/?q=tag:%26admin%3D1"),
    ("https://e.test/?e=[[v]]", "a+b@e.test&x=1", "https://e.test/?e=a%2Bb@e.test%26x%3D1"),
    ("https://[[v]]:secret@e.test/", "a/b", "https://a%2Fb:secret@e.test/"),
    ("mailto:[[v]]", "a@e.test?bcc=x@e.test", "mailto:a@e.test%3Fbcc=x@e.test"),
    ("mailto:a@e.test?subject=No[[v]]", "&bcc=x", "mailto:a@e.test?subject=No%26bcc%3Dx"),
]
SIGNED = "https://e.test/f/a%20b.pdf?X-Signature=a%2Bb%3D&X-Key=a/b+c#page=2"
UNCHANGED = [
    ("[[v]]", SIGNED),
    ("https://e.test[[v]]", "/a/b?c=1&d=2#e"),
    ("https://e.test/[[v]]", "a/b?c=1&d=2#e"),
    ("https://e.test[[v]]", ":8000/a"),
    ("https://e.test[[v]].pdf", "/files/a"),
    ("https://e.test/[[v]]/edit", "a/b%20c/müller@e.test"),
    ("https://e.test/[[v]]#top", "a?b=1"),
    ("https://e.test/a?[[v]]", "b=1&c=2"),
    ("https://e.test/a?[[v]]&d=3", "b=1&c=2"),
    ("https://e.test/a[[v]]d=3", "?b=1&"),
    ("https://e.test/a?id=7[[v]]", "&page=2"),
    ("https://e.test/a?id=7[[v]]page=2", "&"),
    ("https://e.test/a?id=7[[v]][[query]]", "&"),
    ("[[v]]&[[query]]", "https://e.test/a?b=1"),
    ("https://e.test/a?e=[[v]]", "a%40e.test"),
    ("[[v]]&t=1", "https://e.test/a?b=1"),
    ("[[v]]#top", "https://e.test/a?b=1"),
    ("[[v]]/orders?t=1", "https://e.test:8000/shop"),
    ("[[v]]/orders?t=1", "https://e.test/#"),
    ("[[v]]/orders", "https://e.test/login?next="),
    ("[[site]][[v]]", "/a?b=1#c"),
    ("https://[[v]]/orders", "e.test:8000/shop"),
    ("https://[[v]]logo.png", "e.test/images/"),
    ("https://[[v]].e.test/", "eu.my-shop"),
    ("https://www.shop[[v]]/", ".co.uk"),
    ("https://e.test/?keyword=[[v]]&hashtags=[[v]]&design=[[v]]&utm_id=[[v]]&a=1", ""),
    ("mailto:[[v]]", "a+b&c@e.test"),
    ("mailto:a@e.test[[v]]", "?subject=Hi"),
]
REFUSED = [
    ("https://e.test/u/[[v]]/open?t=1", ".."),
    ("https://e.test/u/[[v]]/open?t=1", "."),
    ("https://e.test/u/[[v]]/open", "a/%2E%2e/b"),
    ("https://e.test/u/[[v]]", "../admin"),
    ("https://[[v]].e.test/", "other.test/?"),
    ("https://[[v]].e.test/", "other.test\\"),
    ("https://[[v]].e.test/", ""),
    ("https://[[v]].e.test/a", "other.test/a"),
    ("https://[[v]].pdf-tools.test/", "other.test/"),
    ("[[v]]://e.test/a", ""),
    ("https://e.test/?api_key=[[v]]&a=1", ""),
    ("https://shop-[[v]].e.test/", "x#"),
    ("https://e.test[[v]]", ".other.test/"),
    ("https://e.test[[v]]/a", "@other.test"),
    ("https://e.test:[[v]]/a", "1@other.test"),
    ("https://[[v]]/a/b", "/"),
    ("[[v]]://e.test/a", "https://other.test/?"),
    ("[[v]]/orders", ""),
    ("[[v]]/orders", None),
    ("[[v]]/orders", "https://e.test/?a=1"),
    ("[[v]]?token=1", "https://e.test/a#top"),
    ("[[v]]?token=1", "https://e.test/a?lang=de"),
    ("[[v]]&token=1", "https://e.test/a"),
    ("https://e.test/orders/[[v]]", ""),
    ("https://e.test/?token=[[v]]", None),
]
LINK = "https://e.test/u/{{ v }}/open"
OTHERS = {"site": "https://e.test", "scheme": "https", "host": "e.test", "query": "c=1&d=2"}


@pytest.mark.parametrize("form", FORMS)
def test_a_value_is_encoded_where_that_keeps_it_in_its_part(form):
    for template, value, expected in ENCODED:
        assert linker(form, template)(v=value, **OTHERS) == expected


@pytest.mark.parametrize("form", FORMS)
def test_a_value_that_brings_a_whole_url_path_or_query_is_left_as_it_is(form):
    for template, value in UNCHANGED:
        expected = template.replace("[[", "{").replace("]]", "}").format(v=value, **OTHERS)
        assert linker(form, template)(v=value, **OTHERS) == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("template", "value"), REFUSED)
def test_a_value_that_no_encoding_keeps_in_its_part_is_refused(form, template, value):
    with pytest.raises(TemplateRenderError, match="would lead nowhere, or to the wrong") as caught:
        linker(form, template)(v=value)
    assert caught.value.file == FORMS[form][0]


@cache
def outcome(form, template, value, builder=None):
    try:
        return linker(form, template, builder)(v=value, **OTHERS)
    except TemplateRenderError as error:
        assert "would lead nowhere" in error.message
        return "refused"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("builder", BUILDERS)
def test_a_url_that_is_built_first_is_the_same_as_one_that_is_printed(form, builder):
    cases = [case[:2] for case in (*ENCODED, *UNCHANGED, *REFUSED) if case[1] is not None]
    printed = {case: outcome(form, *case) for case in cases}
    assert {case: outcome(form, *case, builder) for case in cases} == printed


def test_a_value_cannot_turn_a_path_into_a_host():
    with pytest.raises(TemplateRenderError, match="host name"):
        linker("html", "/[[v]]/open")(v="/other.test")


@every_dialect
def test_in_every_engine(dialect):
    source = '<a href="https://e.test/u/[[v]]/open?t=1">Go</a>'
    if dialect.engine in ("react", "pug"):
        pytest.skip("its attributes are joined by JavaScript")
    assert "/u/a%23b/open?t=1" in dialect.html(source, {"v": "a#b"})


@pytest.mark.parametrize(
    ("file", "expression"),
    [
        ("t.html.j2", 'site ~ "/u/" ~ v ~ "/open?t=" ~ v'),
        ("t.html.j2", 'site + "/u/" + v + "/open?t=" + v'),
        ("t.html.j2", '"https://e.test/u/%s/open?t=%s" % (v, v)'),
        ("t.html.j2", '"{}/u/{}/open?t={}".format(site, v, v)'),
        ("t.html.dtl", 'site|add:"/u/"|add:v|add:"/open?t="|add:v'),
        ("t.html.liquid", 'site | append: "/u/" | append: v | append: "/open?t=" | append: v'),
        ("t.txt.liquid", 'site | append: "/u/" | append: v | append: "/open?t=" | append: v'),
    ],
)
def test_in_a_url_that_the_template_joins(file, expression):
    source = "{{ " + expression + " }}"
    renderer = in_memory({file: f'<a href="{source}">Go</a>' if "html" in file else source})
    text = renderer.render("t", {**OTHERS, "v": "a#b"}).text
    assert "https://e.test/u/a%23b/open?t=a%23b" in text
    with pytest.raises(TemplateRenderError, match="wrong place"):
        renderer.render("t", {**OTHERS, "v": ".."})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{{ [site, "u", v, "open"]|join("/") }}', "https://e.test/u/a%23b/open"),
        ('{{ "/".join([site, "u", v, "open"]) }}', "https://e.test/u/a%23b/open"),
        ('{{ site ~ "/u/" ~ v|e ~ "/open" }}', "https://e.test/u/a%23b/open"),
        ('{{ site ~ "/a" ~ ("#/b" if v else "#/c") ~ "/" ~ 7 }}', "https://e.test/a#/b/7"),
        ('{{ site ~ "/a?q=" ~ ("R&D" if v else "") }}', "https://e.test/a?q=R%26D"),
        ('{{ site ~ "/a?id=" ~ 7 }}{{ "&" if v else "?" }}b=1', "https://e.test/a?id=7&b=1"),
        ('{{ site }}{{ empty ~ "/orders" }}', "https://e.test/orders"),
        ('{{ site }}/in?next={{ empty ~ "/orders" }}', "https://e.test/in?next=/orders"),
        (
            '{{ site ~ "/in?next=" ~ ("/a?b=1&c=" ~ 2) }}',
            "https://e.test/in?next=/a%3Fb%3D1%26c%3D2",
        ),
        (
            '{% set u = "https://" ~ empty ~ ".e.test" %}{{ u if empty else site }}',
            "https://e.test",
        ),
    ],
)
@pytest.mark.parametrize("form", FORMS)
def test_a_joined_string_is_judged_where_it_is_printed(form, source, expected):
    assert linker(form, source)(v="a#b", empty="", **OTHERS) == expected


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("t.html.j2", '{{ ("/stop?e=" ~ v)|shorten }}'),
        ("t.html.liquid", '{{ "/stop?e=" | append: v | shorten }}'),
        ("t.html.dtl", '{{ "/stop"|add:"?e="|add:v|shorten }}'),
    ],
)
def test_a_helper_gets_a_joined_url_with_its_values_encoded(file, source):
    seen = []
    in_memory({file: source}, helpers={"shorten": seen.append}).render("t", {"v": "a&b"})
    assert [(type(each), each) for each in seen] == [(str, "/stop?e=a%26b")]


@pytest.mark.parametrize("separator", [", ", " ", " | ", "\n"])
@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ('{{ site ~ "/u/" ~ v ~ "/" }}', "https://e.test/u/a%23b/"),
        ('{{ site ~ "/u?q=" ~ v }}', "https://e.test/u?q=a%23b"),
        ("{{ site }}/u/{{ v }}/open", "https://e.test/u/a%23b/open"),
        ("https://e.test/u?q={{ v }}", "https://e.test/u?q=a%23b"),
    ],
)
def test_a_value_may_be_what_parts_the_links_of_a_sentence(link, expected, separator):
    source = "{% for n in (1, 2, 3) %}" + link + "{{ between if not loop.last }}{% endfor %}"
    email = in_memory({"t.txt": source}).render("t", {"v": "a#b", "between": separator, **OTHERS})
    assert email.text == separator.join([expected] * 3)


def test_two_values_cannot_start_a_link_that_takes_the_token():
    link = linker("text", "https://e.test/u/[[a]][[b]]?token=1")
    assert link(a=" ", b="https://other.test/") == "https://e.test/u/%20https://other.test/?token=1"


def test_a_line_break_that_is_printed_after_a_link_ends_it():
    email = in_memory({"t.txt": '{{ site ~ "/a?id=" ~ 7 }}{{ "\\n" }}Thanks'}).render("t", OTHERS)
    assert email.text == "https://e.test/a?id=7\nThanks"


def test_a_joined_string_that_is_no_url_is_left_alone():
    source = '{{ empty ~ "/month" }}, {{ "Order #" ~ v }}, {{ [1, empty, v]|join("/") }}'
    email = in_memory({"t.txt": source}).render("t", {"v": "a b?", "empty": ""})
    assert email.text == "/month, Order #a b?, 1//a b?"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"https://e.test/id-" ~ v ~ ".pdf?t=1"', "https://e.test/id-7&b%23.pdf?t=1"),
        ('"mailto:" ~ to ~ "?subject=Order " ~ v', "mailto:a@e.test?subject=Order 7%26b%23"),
    ],
)
def test_in_the_middle_of_a_joined_segment_or_subject(expression, expected):
    assert linker("html", "{{ " + expression + " }}")(v="7&b#", to="a@e.test") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<img src="a" srcset="[[site]]/[[v]]/1.png 1x, [[site]]/2.png 2x">', "/a%20%23/1.png 1x"),
        ('<p style="background:url([[site]]/[[v]]/a.png)">x</p>', "/a%20%23/a.png"),
        ('<script type="application/ld+json">{"url":"[[site]]/[[v]]/a"}</script>', "/a%20%23/a"),
        ('<a href="mailto:a@e.test?subject=Order [[v]]">x</a>', "Order a%20%23"),
    ],
)
def test_in_every_kind_of_attribute(source, expected):
    files = {"t.html": JINJA.fill(source.replace('src="a" ', ""))}
    assert expected in in_memory(files).render("t", {**OTHERS, "v": "a #"}).html


@pytest.mark.parametrize(
    ("sentence", "value"),
    [
        ("[[v]]/month", ""),
        ("[[v]]/[[v]]", ""),
        ("[[v]]/her", "she #1?"),
        ("Tel:[[v]]", ""),
        ("(https://e.test/[[v]]), or “https://e.test/[[v]]”。", "a?b=1#c"),
        ("https://e.test/[[v]]をご覧ください", "a?b=1#c"),
    ],
)
def test_the_words_around_a_url_are_not_part_of_it(sentence, value):
    email = in_memory({"t.txt": JINJA.fill(sentence)}).render("t", {"v": value})
    assert email.text == sentence.replace("[[v]]", value)


@pytest.mark.parametrize("before", ["&lt;", "&quot;", "Link:", "«", "链接：", "「", "こちら"])
def test_a_url_that_starts_with_a_value_is_found_after_punctuation(before):
    renderer = in_memory({"t.html": f"<p>{before}" + "{{ site }}/u/{{ v }}/open"})
    assert "/u/a%23b/open" in renderer.render("t", {**OTHERS, "v": "a#b"}).html


def test_an_mjml_image_may_have_no_link_but_not_half_of_one():
    image = '<mj-image src="https://e.test/a.png" href="{{ v }}%s"/>'
    assert "<a " not in in_memory({"t.mjml": MJML.format(image % "")}).render("t", {"v": ""}).html
    with pytest.raises(TemplateRenderError, match="a value is empty"):
        in_memory({"t.mjml": MJML.format(image % "/orders")}).render("t", {"v": ""})


PIECES = [*"/\\?#&=@:.%;+ \t\n\"'<>()aé／？", "..", "%2e", "%23", "//", "other.test", "&x=1", "\0"]
VALUES = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(max_size=5)
#: The author's words are in capitals, or are the host `own.test`.
TEMPLATES = [
    "https://own.test/ONE/[[a]]/TWO?THREE=1#FOUR",
    "https://own.test/ONE/[[a]][[b]]?THREE=1",
    "https://own.test/ONE/[[a]].[[b]]/TWO",
    "https://[[a]].own.test/ONE/[[b]]/TWO",
    "https://[[a]][[b]].own.test/ONE",
    "https://own.test[[a]]/TWO?THREE=1",
    "https://own.test/ONE?x=[[a]]&THREE=1&y=[[b]]#FOUR",
    "https://own.test/ONE?[[a]]&THREE=1#FOUR",
    "https://own.test/ONE?[[a]]=[[b]]&THREE=1",
    "https://own.test/ONE#[[a]]FOUR",
    "https://own.test/ONE/[[a]]",
]


@pytest.mark.parametrize("form", FORMS)
def test_for_any_value_a_browser_finds_the_authors_text_where_it_was_written(form):
    links = {template: linker(form, template) for template in TEMPLATES}

    @settings(max_examples=250)
    @given(st.sampled_from(TEMPLATES), VALUES, VALUES)
    def check(template, a, b):
        try:
            written = links[template](a=a, b=b)
        except TemplateRenderError as error:
            assert "would lead nowhere" in error.message
            return
        if form in ("sentence", "text"):
            written = written.split()[0]  # As a mail client finds it.
        try:
            url = URL(written)
        except ValueError:
            assert (
                "[[a]]." in template or "test[[a]]" in template
            )  # Not a name that can be looked up.
            return
        if template.startswith("https://own.test[[a]]") and ("#" in a or "?" in a):
            # It brings a route or a `next=`, which the template's path goes on with.
            assert url.hostname == "own.test"
            return
        assert url.hostname.endswith("own.test")
        segments = url.pathname.split("/")
        assert ("ONE" in template) == ("ONE" in segments)
        assert ("TWO" in template) == (segments[-1] == "TWO")
        assert ("THREE" in template) == (("THREE", "1") in parse_qsl(url.search[1:]))
        assert ("FOUR" in template) == url.hash.endswith("FOUR")

    check()


def test_a_url_that_a_loop_writes_takes_linear_time():
    renderer = in_memory(
        {"t.html": '<a href="https://e.test/{% for v in vs %}{{ v }}/{% endfor %}">'}
    )
    assert renderer.render("t", {"vs": ["a b"] * 5000}).html.count("a%20b/") == 5000


@pytest.mark.parametrize(
    "files",
    [
        {"t.txt": "---\nlayout: a\n---\n" + LINK, "_a.txt": "{{ content }}"},
        {"t.txt": "{% macro link() %}" + LINK + "{% endmacro %}{{ link()|trim }}"},
        {"t.txt.liquid": "{% capture link %}" + LINK + "{% endcapture %}{{ link }}"},
        {"t.txt.dtl": "{% load i18n %}{% blocktranslate %}" + LINK + "{% endblocktranslate %}"},
        {"t.txt.dtl": "{% filter cut:'!' %}" + LINK + "{% endfilter %}"},
    ],
)
def test_in_a_text_part_that_keeps_output_for_later(files):
    assert in_memory(files).render("t", {"v": "a#b"}).text == "https://e.test/u/a%23b/open"
