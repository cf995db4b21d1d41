"""A real studio process, for the tests and the benchmark."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


class Studio:
    def __init__(self, process):
        self.process, self.version = process, None
        self.address = process.stdout.readline().split()[-1]
        self.root, _, self.token = self.address.partition("/?token=")
        self.client = httpx.Client(base_url=self.root, trust_env=False, timeout=300)

    def post(self, name, *arguments, **options):
        return self.client.post(f"/api/{name}?token={self.token}", json=arguments, **options)

    def settled(self):
        """The news, once the review is open and the model has learned from the last edit."""
        while (news := self.post("news", None).json())["refitted"] != news.get("revision"):
            time.sleep(0.05)
        return news

    def edit(self, action, *arguments):
        news = self.post("news", None).json()
        return self.post("edit", action, arguments, news["revision"], news["version"])


@contextmanager
def serving(*words, name="studio"):
    command = [sys.executable, "-m", "kinewarp", name, *map(str, words), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            studio = Studio(process)
            with studio.client:
                if name == "studio":
                    studio.post("formats").raise_for_status()  # waits until the review is open
                yield studio
        finally:
            process.kill()
