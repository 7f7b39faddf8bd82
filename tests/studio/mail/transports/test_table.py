import re

import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.mail import TRANSPORTS, TransportUrlError, open_transport
from studio.worker import MailQueue, State
from tests.support.needs import REPOSITORY


def test_the_worker_sends_through_the_transport_that_the_docs_add(tmp_path, monkeypatch):
    page = (REPOSITORY / "docs" / "transports.md").read_text(encoding="utf-8")
    code = re.search(r"## Add a transport.*?```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "folder_transport.py").write_text(code)
    package = tmp_path / "folder_transport-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: folder-transport\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[mailstudio.transports]\nfolder = folder_transport:FolderTransport\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(TRANSPORTS, "known", dict(TRANSPORTS.known))
    (tmp_path / "hi.txt").write_text("---\nsubject: Hello\nfrom: shop@example.org\n---\nHi")
    url = f"sqlite:///{tmp_path}/mail.db"
    with MailQueue(url) as queue:
        job = queue.enqueue("hi", to="ada@example.com")
        arguments = [str(tmp_path), "--queue", url, "--smtp", f"folder://{tmp_path}", "--burst"]
        assert CliRunner().invoke(main, ["worker", *arguments]).exit_code == 0
        assert queue.get(job.id).state is State.SENT
    [sent] = tmp_path.glob("*.eml")
    assert b"Subject: Hello" in sent.read_bytes()


@pytest.mark.parametrize("url", ["s3cret", "pigeon://s3cret", ""])
def test_an_unknown_scheme_lists_the_known_ones_and_not_the_url(url):
    with pytest.raises(TransportUrlError, match="smtps://") as caught:
        open_transport(url)
    assert "s3cret" not in str(caught.value)
