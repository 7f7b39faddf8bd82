from renderers import MemoryLoader, Renderer


def test_an_exclamation_mark_keeps_a_folder_until_a_later_pattern_matches():
    names = ["page", "templates/page", "templates/email/a", "templates/email/drafts/b"]
    files = {f"{name}.html": "" for name in (*names, "other/templates/email/c")}
    files["mailstudio.toml"] = 'exclude = ["*", "!./templates/email/", "drafts"]'
    assert [email.name for email in Renderer(MemoryLoader(files)).emails()] == ["templates/email/a"]
