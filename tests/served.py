"""A real studio process, for the tests and the benchmark."""

import subprocess
import sys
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
                yield studio
        finally:
            process.kill()
