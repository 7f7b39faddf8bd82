import pytest

from tests.support.folders import in_memory

SUBJECT, HTML, TEXT = "Hi {{ n }}\n", "<p>Html {{ n }}</p>", "Text {{ n }}"


def listed(*files):
    return [email.name for email in in_memory(dict.fromkeys(files, "x")).emails()]


@pytest.mark.parametrize(
    ("subject", "html", "text"),
    [
        ("x_subject.txt", "x_message.html", "x_message.txt"),
        ("x_subject.txt", "x_body.html", "x_body.txt"),
        ("x_subject.txt", "x.html", "x.txt"),
        ("x-subject.hbs", "x-html.hbs", "x-text.hbs"),
        ("xSubject.liquid", "xHtml.liquid", "xText.liquid"),
        ("x_SUBJECT.TXT", "x_HTML.j2", "x_plain.j2"),
        ("x_subject.html", "x_email.html", "x_email.txt"),
    ],
)
def test_files_that_pair_up_are_one_email(subject, html, text):
    renderer = in_memory({f"a/{subject}": SUBJECT, f"a/{html}": HTML, f"a/{text}": TEXT})
    assert [email.name for email in renderer.emails()] == ["a/x"]
    email = renderer.render("a/x", {"n": "&"})
    assert (email.subject, email.html, email.text) == ("Hi &", "<p>Html &amp;</p>", "Text &")


@pytest.mark.parametrize(
    "files",
    [
        ["new_message.html"],
        ["new.html", "new_message.html"],
        ["rich_text.html"],
        ["invite.html", "invite_email.html"],
        ["context.txt", "con.html"],
    ],
)
def test_a_word_in_a_name_pairs_nothing_by_itself(files):
    assert listed(*files) == sorted(file.partition(".")[0] for file in files)


def test_a_page_with_the_short_name_stays_apart():
    files = {"reset.html": "<form>", "reset_email.txt": "Text", "reset_subject.txt": "Subject"}
    renderer = in_memory(files)
    assert renderer.render("reset_email").subject == "Subject"
    assert renderer.render("reset_email").html is None


def test_a_body_answers_to_its_own_name_too_and_keeps_its_subject():
    email = in_memory({"x_message.txt": "Text", "x_subject.txt": "Subject"}).render("x_message")
    assert (email.subject, email.text) == ("Subject", "Text")


def test_pairs_have_variants_and_fixtures():
    files = {"x_subject.txt": "Hi", "x_body.txt": "Text", "x.json": "{}"}
    renderer = in_memory(files | {"x_subject.de.txt": "Hallo", "x_body.de.txt": "Inhalt"})
    email = renderer.render("x", locale="de")
    assert (email.subject, email.text) == ("Hallo", "Inhalt")
    assert [fixture.file for fixture in renderer.fixtures("x")] == ["x.json"]


@pytest.mark.parametrize(
    "files",
    [
        ("login-subject.html", "login-body-html.html", "login-body-text.html"),
        ("login_subject.txt", "login_html_body.html", "login_plain_body.html"),
        ("loginSubject.hbs", "loginContentHtml.hbs", "loginContentText.hbs"),
    ],
)
def test_a_body_may_be_marked_with_two_words(files):
    renderer = in_memory(dict(zip(files, ("Sign in", "<b>Rich</b>", "Plain"), strict=True)))
    email = renderer.render("login")
    assert (email.subject, email.text) == ("Sign in", "Plain") and "Rich" in email.html
    assert [entry.name for entry in renderer.emails()] == ["login"]


def test_such_bodies_also_answer_to_their_own_name():
    files = {"login-subject.html": "S", "login-body-html.html": "H", "login-body-text.html": "T"}
    assert in_memory(files).render("login-body") == in_memory(files).render("login")


def test_bodies_pair_up_in_an_emails_own_folder_too():
    files = {"x/subject.txt": SUBJECT, "x/body-html.html": HTML, "x/body-text.html": TEXT}
    assert listed(*files) == ["x"]
    email = in_memory(files).render("x", {"n": "&"})
    assert (email.subject, email.html, email.text) == ("Hi &", "<p>Html &amp;</p>", "Text &")
