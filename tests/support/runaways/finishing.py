"""Jinja templates that are cheap to run, with output that is costly in the steps that follow."""

BIG = "{% set big = text * 2000 %}"
#: It is found last, once the slow part is done.
THEN_REFUSED = "<div>" * 300


def times(count, body):
    return f"{{% for i in range({count // 100}) %}}{body * 100}{{% endfor %}}"


SOURCES = {
    "long css value": """<p style="a:{{ ',' * 4900000 }}">""",
    "long css string": """<p style="a:'{{ '&' * 4900000 }}'">""",
    "long comment": "<!-- {{ '[' * 4900000 }} -->",
    "countless css values": f'<p style="{times(1_500_000, "{{ 1 }}")}">' + THEN_REFUSED,
    "countless declarations": times(1_600_000, "<!>") + "{{ 1 }}" + THEN_REFUSED,
    "unclosed comments": "<!--x>" * 150_000 + "{{ '[' * 4_300_000 }}",
    "unclosed comments and a preheader": "---\npreheader: x\n---\n{{ '&' * 4_900_000 }}"
    + "<!--" * 200_000,
    "long word in a link": f"<link {'-' * 10**6}>" + THEN_REFUSED,
    "long tag left open": f'<style>p{{a:b}}</style><p><b title="{"x" * 500_000}"></p>'
    + "<p>x</p>" * 10_000,
    "long link left open": BIG + '<p><a href="{{ big }}"></p>' + "<p>x</p>" * 2000,
    "long class ended out of turn": BIG
    + '<style>p{a:b}</style><b class="{{ big }}{{ big }}">'
    + "<div>" * 200
    + "</b>" * 200,
    "countless empty values": times(5_000_000, "{{ '' }}"),
    "countless captured values": "{% set c %}"
    + "{{ '' }}" * 1000
    + "{% endset %}"
    + times(900_000, "{{ c }}"),
    "end tags that end nothing": times(100_000, "<div><script></div></script>"),
    "blocks in paragraphs": times(100_000, "<p><div></p>"),
    "blocks behind empty comments": times(100_000, "<!--><div>"),
    "attributes of many bodies": "".join(f"<body a{n}></body>" for n in range(40_000)),
    "countless options": "<select>" + times(100_000, "<option selected>"),
    "long default for every component": BIG
    + '<mjml><mj-head><mj-attributes><mj-text color="{{ big }}" /></mj-attributes></mj-head>'
    + f"<mj-body><mj-section><mj-column>{'<mj-text>x</mj-text>' * 2000}"
    + "</mj-column></mj-section></mj-body></mjml>",
}

CASES = {name: {"t.html": source} for name, source in SOURCES.items()} | {
    "imports with no name": {
        "t.html": '<link rel="stylesheet" href="s.css">' + THEN_REFUSED,
        "s.css": "@import" * 140_000,
    },
}
