"""MJML, CSS and markup that must end in a TemplateError, quickly and in little memory."""


def email(body, head=""):
    return f"<mjml><mj-head>{head}</mj-head><mj-body>{body}</mj-body></mjml>"


def times(count, text):
    return f"{{% for _ in range({count}) %}}{text}{{% endfor %}}"


def include(path, attributes=""):
    return f'<mj-include path="{path}" {attributes} />'


def doubling(levels, leaf):
    files = {f"p{n}.mjml": include(f"p{n - 1}.mjml") * 2 for n in range(1, levels + 1)}
    return {"t.html": email(include(f"p{levels}.mjml")), "p0.mjml": leaf, **files}


LONG = "x" * 400_000
DEEP = "<div>" * 200 + "</div>" * 200
MANY_PROPERTIES = "".join(f"a{n}:b;" for n in range(20_000))
MANY_ATTRIBUTES = " ".join(f"a{n}" for n in range(100_000))

SOURCES = {
    "deep components": email("<mj-wrapper>" * 5000),
    "deep components from a loop": email(times(5000, "<mj-section><mj-column>")),
    "deep html in an ending tag": email(f"<mj-raw>{'<div>' * 50_000}</mj-raw>"),
    "deep html": "<div>" * 100_000,
    "deep tables": "<table><tr><td>" * 20_000,
    "countless components": email(times(100_000, "<mj-section/>")),
    "long default for all": email(
        "<mj-text>a</mj-text>" * 5000,
        f'<mj-attributes><mj-all font-family="{LONG}"/></mj-attributes>',
    ),
    "long class": email(
        '<mj-text mj-class="a">a</mj-text>' * 5000,
        f'<mj-attributes><mj-class name="a" color="{LONG}"/></mj-attributes>',
    ),
    "countless defaults": email(
        "<mj-text/>" * 20_000, f"<mj-attributes><mj-text {MANY_ATTRIBUTES}/></mj-attributes>"
    ),
    "long attribute handed down": email(
        f'<mj-social color="{LONG}">{"<mj-social-element>a</mj-social-element>" * 5000}</mj-social>'
    ),
    "huge carousel": email(
        "<mj-carousel>" + '<mj-carousel-image src="https://a.example/"/>' * 9000 + "</mj-carousel>"
    ),
    "carousels from a loop": email(
        times(
            300,
            "<mj-carousel>"
            + '<mj-carousel-image src="https://a.example/"/>' * 90
            + "</mj-carousel>",
        )
    ),
    "long font list": email(
        f'<mj-text font-family="{LONG}">a</mj-text>' + "<mj-section/>" * 9000,
        times(9000, '<mj-font name="xxxxxxxxx{{ loop.index }}" href="a"/>'),
    ),
    "long html attribute": email(
        f"<mj-raw>{'<i></i>' * 5000}</mj-raw>",
        '<mj-html-attributes><mj-selector path="i">'
        f'<mj-html-attribute name="a">{LONG}</mj-html-attribute>'
        "</mj-selector></mj-html-attributes>",
    ),
    "unclosed ending tags": email("<mj-text>" * 100_000),
    "unfinished tags": email('<mj-text a="' * 80_000),
    "self-including file": email(include("t.html")),
    "file by absolute path": email(include("/etc/passwd", 'type="html"')),
    "file by relative path": email(include("../../etc/passwd", 'type="html"')),
    "include built by the template": email("<mj-{{ 'include' }} path='/etc/passwd' />"),
    "long rule for many elements": f"<style>p{{a:{LONG}}}</style>" + "<p>" * 20_000,
    "countless properties": f"<style>p{{{MANY_PROPERTIES}}}</style>" + '<p style="a:b">' * 100,
    "nested selectors": "<style>:is(:is(:is(:is(x div) div) div) div) div{a:b}</style>" + DEEP,
    "sibling searches": "<style>p:first-child:empty ~ p{a:b}</style><p>a" + "<p>" * 200_000,
    "endless css": f"<style>{times(90_000, '.a,.b,.c,.d{color:red}')}</style>",
    "dense css": f"<style>{'a{b:c}' * 170_000}</style>" + "<a></a>" * 3000,
}

CASES = {name: {"t.html": source} for name, source in SOURCES.items()} | {
    "include cycle": {
        "t.html": email(include("a.mjml")),
        "a.mjml": include("b.mjml"),
        "b.mjml": include("a.mjml"),
    },
    "deep markdown": {"t.md": ">" * 100_000},
    "endless brackets in markdown": {"t.md": "[" * 900_000},
    "endless emphasis in markdown": {"t.md": "*a " * 150_000 + "b* " * 150_000},
    "doubling includes": doubling(30, "<mj-section/>"),
    "doubling empty includes": doubling(30, ""),
}
