"""Run by be6a5fb's own code, to use what it has for lists. It prints the links that it sent."""

import json
import sys
from datetime import timedelta

from studio.worker import MailQueue

url, spool, emails = sys.argv[1:]
queue = MailQueue(url)
queue.suppress("bounced@example.com", reason="bounce")
queue.suppress("left@example.com", queue="old-list", reason="unsubscribed")
links = {"unsubscribe": True, "view_in_browser": timedelta(days=1)}
queue.enqueue("news", to="ada@example.com", queue="news.weekly", tenant="acme", **links)
[message] = queue.drain(emails)
print(json.dumps(message.text.split()))

queue.enqueue("digest", {"name": "old"}, to="bo@example.com", digest="post")
# A queue whose file cannot be opened is down, so this job goes to the spool.
down = MailQueue(f"sqlite:///{emails}", fallback=spool)
assert down.enqueue("digest", {"name": "spooled"}, to="cy@example.com", digest="post").spooled
